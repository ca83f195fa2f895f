package io.rds4j.ib.packet;

import org.jspecify.annotations.Nullable;

/** Which unreliable datagrams a queue pair may take. */
public final class UdRules {

    /** The general services queue pair, where the connection manager listens. */
    public static final int GSI_QP = 1;

    public static final int GSI_QUEUE_KEY = 0x8001_0000;

    private static final int FULL_MEMBER = 0x8000;

    private UdRules() {}

    /** Returns why a queue pair with this key must drop a packet, or null if it may take it. */
    public static @Nullable DropReason check(TransportHeaders headers, int queueKey) {
        if (!Opcode.isDatagram(headers.opcode)) return DropReason.WRONG_SERVICE;
        if (!isInDefaultPartition(headers)) return DropReason.BAD_PARTITION_KEY;
        return headers.queueKey == queueKey ? null : DropReason.BAD_QUEUE_KEY;
    }

    /** Our ports are full members of the default partition, so they also take its limited members' packets. */
    public static boolean isInDefaultPartition(TransportHeaders headers) {
        return (headers.partitionKey | FULL_MEMBER) == TransportHeaders.DEFAULT_PARTITION_KEY;
    }
}
