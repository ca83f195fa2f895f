package io.rds4j.trials.sim;

import io.rds4j.NodeAddress;
import java.net.InetAddress;

/** A member of a cluster in which addresses move: where and as whom it will start next, and its run, if it has one. */
final class Pod {
    enum Style {
        ADVERTISES_IP,
        ADVERTISES_HOST,
        ONLY_DIALS
    }

    final Style style;
    /** Its own host name, which DNS keeps on its IP address. */
    String host;
    /** Null for the default, which is its advertised address or random. */
    String name;

    InetAddress ip;
    /** An address that it advertises and that does not lead to it, or null. */
    NodeAddress falseClaim;

    Run run;

    Pod(Style style, String host, String name, InetAddress ip) {
        this.style = style;
        this.host = host;
        this.name = name;
        this.ip = ip;
    }

    static NodeAddress addressOf(InetAddress ip) {
        return NodeAddress.parse(ip.getHostAddress());
    }

    /** Returns null if it only dials. */
    NodeAddress advertised() {
        return switch (style) {
            case ADVERTISES_IP -> falseClaim == null ? addressOf(ip) : falseClaim;
            case ADVERTISES_HOST -> falseClaim == null ? NodeAddress.parse(host) : falseClaim;
            case ONLY_DIALS -> null;
        };
    }

    boolean isActive() {
        return run != null && !run.leaving;
    }

    @Override
    public String toString() {
        return host + " at " + ip.getHostAddress();
    }
}
