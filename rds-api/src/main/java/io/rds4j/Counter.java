package io.rds4j;

/** What a node counts, from when it is made. */
public enum Counter {
    /** Datagrams accepted from this node's sockets. */
    DATAGRAMS_SENT,
    /** Their payload bytes. */
    BYTES_SENT,
    /** Datagrams put in the queues of this node's sockets. */
    DATAGRAMS_RECEIVED,
    /** Their payload bytes. */
    BYTES_RECEIVED,
    /** Datagrams queued again, for a new link or for a peer that was short of memory. */
    RETRANSMISSIONS,
    /** Datagrams that came again and were ignored. */
    DUPLICATES,
    /** Links that came up. */
    CONNECTS,
    /** Links that replaced an earlier link to a peer that had not restarted. */
    RECONNECTS,
    /** Links that ended after coming up. */
    DISCONNECTS,
    /** Dials and accepts that never came up. */
    FAILED_ATTEMPTS,
    /** Links ended because the peer broke the protocol. */
    PROTOCOL_ERRORS,
    /** Links refused because their address is not on the allow-list. */
    FORBIDDEN_LINKS,
    /** Links ended because TLS failed, or a certificate did not match what its holder claimed. */
    TLS_FAILURES,
    /** Links refused, by either side, because a cluster secret was wrong or missing. */
    SECRET_FAILURES,
    /** Links refused because another node has their name. */
    NAME_CONFLICTS,
    /** Times the node stopped taking a peer's datagrams, because memory was short. */
    PEERS_THROTTLED,
    /** Peers forgotten after the forget time, or early to make room for others. Not those that cannot return. */
    PEERS_FORGOTTEN,
    /** Peers that restarted. */
    PEER_RESTARTS,
    /** Pings received. */
    PINGS,
    /** Times a local port became congested. */
    CONGESTIONS,
    /** Sends that ended as {@link Delivery#NO_SUCH_PORT}. */
    SEND_REFUSED,
    /** Sends that ended as {@link Delivery#CANCELLED}. */
    SEND_CANCELLED,
    /** Sends that ended as {@link Delivery#EXPIRED}. */
    SEND_EXPIRED,
    /** Sends that ended as {@link Delivery#UNKNOWN}. */
    SEND_UNKNOWN,
    /** Sends that ended as {@link Delivery#OPERATION_FAILED}. */
    SEND_OPERATION_FAILED,
    /** Datagrams that {@link RdsSocket#sendAsync} did not take, since too much was pending. */
    SEND_OVERFLOWED,
    /** RDMA operations of this node's sockets that succeeded. */
    RDMA_SUCCEEDED,
    /** RDMA operations of this node's sockets that did not succeed. */
    RDMA_FAILED,
    /** The bytes of the reads and writes that succeeded. */
    RDMA_BYTES,
    /**
     * The bytes that were read from this node's regions, counted as they leave, even if the read later fails. It leaves
     * out atomics, and what a kernel's device serves, which the node cannot see.
     */
    REGION_BYTES_READ,
    /** The bytes that were written to this node's regions, counted as they are stored. It leaves out the same. */
    REGION_BYTES_WRITTEN,
    /** Calls that gave an RDMA adapter a chain of sends or of receives. On a device, each is one native call. */
    VERBS_POSTS,
    /**
     * Calls that polled an RDMA adapter for completions or events, or asked it to raise an event. A spinning thread
     * makes many that find nothing.
     */
    VERBS_POLLS,
    /** Arriving datagrams dropped because no socket had their port. */
    DROPPED_NO_SUCH_PORT,
    /** Datagrams still unread when their socket closed. */
    DROPPED_UNREAD,
    /**
     * Datagrams that {@link RdsSocket#recvmsg} truncated, or that another receive discarded because its buffer was too
     * short.
     */
    DROPPED_TRUNCATED,
    /** Pings left unanswered because the pinger was congested or had too many answers unacknowledged. */
    DROPPED_PONGS,
    /** Peer events dropped because a listener was 65,536 events behind, counted for each such listener. */
    DROPPED_EVENTS,
    /**
     * Arriving packets that a software RDMA adapter dropped because they were cut short. A dropped packet loses no
     * datagram: its sender repeats it. A kernel's device keeps such counts itself, and adds nothing to these.
     */
    DROPPED_PACKETS_TRUNCATED,
    /** Packets that a software adapter dropped for a wrong CRC, or for lengths that disagree. */
    DROPPED_PACKETS_CORRUPT,
    /** Packets that a software adapter dropped for a version, header or opcode that it does not support. */
    DROPPED_PACKETS_UNSUPPORTED,
    /**
     * Packets that a software adapter dropped for any other reason, such as a wrong key or a connection that has ended.
     */
    DROPPED_PACKETS_OTHER
}
