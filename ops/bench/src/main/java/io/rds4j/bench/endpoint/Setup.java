package io.rds4j.bench.endpoint;

import java.nio.file.Path;

/**
 * What an endpoint is made with.
 *
 * @param host the address of both ends
 * @param frontPort the port of a proxy through which the other end must reach this one, or 0
 * @param scratch a directory of its own, which is removed afterwards
 */
public record Setup(Role role, String host, int frontPort, Path scratch, Sink sink) {}
