package io.rds4j.rpc.chunk;

import java.nio.ByteBuffer;

/**
 * One RDMA operation. Both sides have the same length, never 0. The buffer is a slice, heap or direct, that nobody else
 * moves.
 */
public record Transfer(Segment remote, ByteBuffer local) {}
