package io.rds4j.rpc.server;

/** The settings of {@link io.rds4j.rpc.RpcServer.Builder}. */
public record ServerLimits(
        int maxMessageBytes, int maxHandlers, int maxCalls, int maxConnections, long transferNanos) {}
