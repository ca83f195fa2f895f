package io.rds4j.rpc.chunk;

/** An entry of the read list. The position is an offset from the RPC xid, in the message with all its chunks inline. */
public record ReadSegment(int position, Segment segment) {}
