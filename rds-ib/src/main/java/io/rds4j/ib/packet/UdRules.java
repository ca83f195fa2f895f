package io.rds4j.ib.packet;

import org.jspecify.annotations.Nullable;

/** Which unreliable datagrams a queue pair may take. */
public final class UdRules {
    /** The subnet management queue pair. */
    public static final int SMI_QP = 0;

    /** The general services queue pair, where the connection manager listens. */
    public static final int GSI_QP = 1;

    public static final int GSI_QUEUE_KEY = 0x8001_0000;

    /** The destination of every multicast packet. */
    public static final int MULTICAST_QP = 0xFF_FFFF;

    private static final int FULL_MEMBER = 0x8000;
    private static final int PARTITION = 0x7FFF;

    private UdRules() {}

    /**
     * Checks the service and the keys. QP0 checks no key, because it must work before any is assigned. QP1 wants
     * {@link #GSI_QUEUE_KEY}, whatever {@code queueKey} is.
     *
     * @param queueKey that of the receiving queue pair
     * @return why the packet must be dropped, or null if it is good
     */
    public static @Nullable DropReason check(TransportHeaders headers, int portPartitionKey, int queueKey) {
        return check(headers, headers.destinationQp, portPartitionKey, queueKey);
    }

    /** The same for a queue pair that the packet may have reached through a group, and not by its number. */
    static @Nullable DropReason check(TransportHeaders headers, int receivingQp, int portPartitionKey, int queueKey) {
        if (!Opcode.isDatagram(headers.opcode)) return DropReason.WRONG_SERVICE;
        if (receivingQp == SMI_QP) return null;
        if (!partitionKeysMatch(headers.partitionKey, portPartitionKey)) return DropReason.BAD_PARTITION_KEY;
        int wanted = receivingQp == GSI_QP ? GSI_QUEUE_KEY : queueKey;
        return headers.queueKey == wanted ? null : DropReason.BAD_QUEUE_KEY;
    }

    /** Whether both name the same valid partition, and at least one is a full member of it. */
    public static boolean partitionKeysMatch(int a, int b) {
        return (a & PARTITION) != 0 && ((a ^ b) & PARTITION) == 0 && ((a | b) & FULL_MEMBER) != 0;
    }
}
