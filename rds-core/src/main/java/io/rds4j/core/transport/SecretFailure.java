package io.rds4j.core.transport;

/** Why the cluster secret prevents a link. All transports share these texts, so one cause gives one log line. */
public enum SecretFailure {
    WE_HAVE_NONE("it demands a cluster secret, and this node has none"),
    PEER_HAS_NONE("it has no cluster secret, and this node demands one"),
    THEIRS_IS_WRONG("its cluster secret is not one that this node accepts"),
    OURS_IS_WRONG("it does not accept this node's cluster secret"),
    UNLISTED_KERNEL("it speaks as a kernel, which has no cluster secret, and is not among the trusted kernels"),
    REFLECTED("it passed this node's own proof of the cluster secret back to it"),
    STALE("a proof of the cluster secret came twice, or too late");

    private final String reason;

    SecretFailure(String reason) {
        this.reason = reason;
    }

    public String reason() {
        return reason;
    }
}
