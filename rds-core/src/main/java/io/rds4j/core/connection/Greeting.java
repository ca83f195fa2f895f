package io.rds4j.core.connection;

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
 * @param anonymous its certificate, if that does not bear out its name because the name is random
 * @param advertised its address as this machine spells it, or null if it has none that we can use
 */
record Greeting(
        UUID incarnation,
        long epoch,
        LaneId lane,
        @Nullable NodeAddress advertised,
        long features,
        InetAddress source,
        @Nullable Certificate anonymous) {
    static Greeting of(Hello hello, long epoch, Link link) {
        NodeAddress advertised = hello.advertised();
        return new Greeting(
                hello.incarnation(),
                epoch,
                hello.lane(),
                advertised == null ? null : Names.rescope(advertised, link.localAddress()),
                hello.features(),
                link.remoteAddress(),
                Certificate.isAnonymous(hello) ? Certificate.of(link) : null);
    }

    static Greeting ofKernel(NodeAddress address, Link link) {
        return new Greeting(
                Epochs.KERNEL, 0, new LaneId(link.typeOfService(), 0), address, 0, link.remoteAddress(), null);
    }

    boolean isKernel() {
        return incarnation.equals(Epochs.KERNEL);
    }
}
