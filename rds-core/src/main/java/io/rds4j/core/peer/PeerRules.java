package io.rds4j.core.peer;

import io.rds4j.TransportKind;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.dialect.LaneParts;
import io.rds4j.core.dialect.Rds4jDialect;
import io.rds4j.core.identity.PeerHello;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.LaneId;

/**
 * The rules that depend on what a peer is. These are for an rds4j node, and for a peer that is not known yet; {@link KernelPeer}
 * has a kernel's. Apart from the dialect that the rules choose for each link, nothing else asks what the peer is.
 */
sealed class PeerRules permits KernelPeer {
    static final PeerRules RDS4J = new PeerRules();

    /** Only for showing to users. */
    boolean isKernel() {
        return false;
    }

    Dialect newDialect(Connection peer, Link link, LaneParts lane, PeerHello hello) {
        return new Rds4jDialect(
                link, lane, hello.features() & peer.context.policy().features(), peer.hasLeft());
    }

    boolean mayUse(TransportKind kind) {
        return true;
    }

    /** Maps a lane to one that the peer supports. */
    LaneId fit(LaneId wanted) {
        return wanted;
    }

    /** Returns whether the peer is known to have no RDMA, even while there is no link. */
    boolean lacksRdma() {
        return false;
    }

    /** Returns whether a second dial may run beside one that hangs. */
    boolean allowsSecondDial() {
        return true;
    }

    boolean confirmsGoodbye() {
        return true;
    }

    /** Returns whether a new node on the peer's own host may take its name while it is up. */
    boolean yieldsToOwnHost() {
        return false;
    }

    /** Returns whether the peer and another that advertises the same address are the same kernel. */
    boolean isSamePartyAs(PeerRules other) {
        return false;
    }
}
