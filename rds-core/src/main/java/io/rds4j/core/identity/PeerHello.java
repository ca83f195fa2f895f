package io.rds4j.core.identity;

import io.rds4j.NodeAddress;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.net.InetAddress;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What a handshake has learned of a peer.
 *
 * @param anonymous the peer's certificate if the peer has a random name, which no certificate covers
 * @param advertised the peer's address, with this machine's scope, or null if it has none that we can use
 */
public record PeerHello(
        UUID incarnation,
        long epoch,
        LaneId lane,
        @Nullable NodeAddress advertised,
        long features,
        InetAddress source,
        @Nullable CertifiedNames anonymous) {
    public static PeerHello of(Hello hello, long epoch, Link link) {
        NodeAddress advertised = hello.advertised();
        return new PeerHello(
                hello.incarnation(),
                epoch,
                hello.lane(),
                advertised == null ? null : Names.rescope(advertised, link.localAddress()),
                hello.features(),
                link.remoteAddress(),
                CertifiedNames.isAnonymous(hello) ? CertifiedNames.of(link) : null);
    }
}
