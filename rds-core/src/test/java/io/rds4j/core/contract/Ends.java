package io.rds4j.core.contract;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.util.Optional;

/** A sending socket on the near node and a receiving one on the far node. On loopback the two are one node. */
final class Ends {
    private static final int SMALL_RECEIVE_LIMIT = 4_096;

    final Rig rig;
    final RdsNode near;
    final RdsNode far;
    final RdsSocket sender;
    final RdsSocket receiver;
    final RdsAddress to;
    private final SocketContract suite;

    Ends(SocketContract suite) throws RdsException {
        this.suite = suite;
        rig = suite.rig;
        near = rig.open(suite.newNode());
        far = suite.isOneNode() ? near : rig.open(suite.newNode());
        sender = bind(near, 4000);
        receiver = bind(far, 4001);
        to = receiver.localAddress();
    }

    RdsNode.Builder newNode() {
        return suite.newNode();
    }

    /** Opens one more node that can reach the far one. On loopback there is only that. */
    RdsNode anotherNode() throws RdsException {
        return suite.isOneNode() ? near : rig.open(newNode());
    }

    /** Returns once a link works, as it may not just after a device has refused an operation. No datagram may be waiting. */
    void settle() throws Exception {
        Traffic.pass(sender, to, receiver);
    }

    /** Returns whether operations go through an RDMA adapter. The nodes must be linked. */
    boolean hasAdapter() {
        return near.peers().stream().anyMatch(peer -> peer.transport().equals(Optional.of(TransportKind.IB)));
    }

    boolean hasKernelDevice() {
        return suite.hasKernelDevice();
    }

    int volume(int usual) {
        return Math.max(2, suite.volume(usual));
    }

    /** Returns a port of the far node that no test binds. */
    RdsAddress unbound() {
        return far.address().port(4999);
    }

    /** Sends datagrams and returns once they are in the receiver's queue. */
    void deliver(String... texts) throws RdsException {
        for (String text : texts) {
            sender.send(text(text), to);
        }
        Traffic.drain(sender);
    }

    /** Congests the receiver with one datagram. The map travels ahead of the ack, so the sender knows on return. */
    void congest() throws RdsException {
        receiver.setReceiveLimit(SMALL_RECEIVE_LIMIT);
        sender.send(new byte[SMALL_RECEIVE_LIMIT + 1], to);
        Traffic.drain(sender);
    }

    /** Takes the datagram that {@link #congest} sent. */
    void relieve() throws RdsException {
        assertThat(receiver.receive().bytes()).hasSize(SMALL_RECEIVE_LIMIT + 1);
    }

    /** Checks that the two sockets still work, on the link they began with. */
    void assertUnharmed() throws Exception {
        Traffic.pass(sender, to, receiver);
        assertThat(near.statistics().get(Counter.DISCONNECTS)).isZero();
        assertThat(far.statistics().get(Counter.DISCONNECTS)).isZero();
    }
}
