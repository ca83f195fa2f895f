package io.rds4j.rpc.spi;

/** The settings of {@code RpcServer.Builder}. */
public record ServerLimits(
        int maxMessageBytes, int maxHandlers, int maxCalls, int maxConnections, long transferNanos) {}
