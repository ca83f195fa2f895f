package io.rds4j.ib.packet;

/** Why a packet is dropped. */
public enum DropReason {
    /** It ends before its headers do, or before its length fields say. */
    TRUNCATED,
    /** Its lengths disagree with each other, with its pad or with its opcode. */
    BAD_LENGTH,
    BAD_VERSION,
    UNSUPPORTED_OPCODE,
    /** A header announces something other than InfiniBand transport, such as a raw packet or an IP fragment. */
    UNSUPPORTED_HEADER,
    BAD_ICRC,
    BAD_VCRC,
    /** Virtual lane 15 is for QP0, and QP0 uses no other. */
    WRONG_LANE,
    BAD_PARTITION_KEY,
    BAD_QUEUE_KEY,
    NO_SUCH_QUEUE_PAIR,
    /** The opcode belongs to another service than the queue pair's. */
    WRONG_SERVICE,
    /** It does not come from the connection's peer. */
    WRONG_SOURCE,
    /** The queue pair has no receive posted. */
    NO_RECEIVE
}
