package io.rds4j.rpc.chunk;

import java.nio.ByteBuffer;

/** One RDMA operation. Both sides have the same length, never 0. The buffer is a slice of its own, of any kind. */
public record Transfer(Segment remote, ByteBuffer local) {}
