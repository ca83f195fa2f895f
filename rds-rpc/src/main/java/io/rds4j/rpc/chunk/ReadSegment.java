package io.rds4j.rpc.chunk;

/** An entry of the read list. The position counts from the RPC xid, as if nothing had left the message. */
public record ReadSegment(int position, Segment segment) {}
