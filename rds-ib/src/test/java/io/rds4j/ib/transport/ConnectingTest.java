package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.NoDeviceException;
import io.rds4j.NodeAddress;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.handshake.PrivateData;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class ConnectingTest extends TransportFixture {
    private static final int KERNEL_PORT = 18634;

    @Test
    void dialsTheKernelsPortWithReceivesAlreadyPosted() throws IOException {
        Peer peer = dial();
        assertThat(peer.wire().port).isEqualTo(KERNEL_PORT);
        assertThat(peer.wire().connectData).isEqualTo(PrivateData.request(LOCAL, REMOTE, 0));
        assertThat(peer.wire().postedReceives()).isPositive();
        assertThat(peer.core().calls).isEmpty();
    }

    @Test
    void aFailedDialIsReported() throws IOException {
        Peer peer = dial();
        peer.wire().raise(handler -> handler.onFailed(new IOException("refused")));
        settle();
        assertThat(peer.core().calls).containsExactly("closed");
        assertThat(peer.core().cause).hasMessage("refused");
    }

    @Test
    void anAnswerWithAnOldVersionFailsTheDial() throws IOException {
        Peer peer = dial();
        peer.wire().raise(handler -> handler.onEstablished(new byte[196]));
        settle();
        assertThat(peer.core().calls).containsExactly("closed");
        assertThat(peer.core().cause).isInstanceOf(ProtocolViolation.class);
    }

    @Test
    void anAbandonedDialHearsNothing() throws IOException {
        Recorder core = new Recorder();
        transport.connect(REMOTE, 7000, 0, core).close(true);
        settle();
        assertThat(core.calls).isEmpty();
        assertThat(verbs.dialled.get(0).connectData).isNull();
        assertThat(verbs.dialled.get(0).closed).isTrue();
    }

    @Test
    void theFamiliesMustMatch() {
        assertThatThrownBy(() -> transport.connect(address("fd00::2"), 7000, 0, new Recorder()))
                .hasMessageContaining("IPv6");
    }

    @Test
    void aFrameMayComeBeforeEstablished() throws IOException {
        FakeEndpoint wire = request();
        assertThat(wire.acceptData).isEqualTo(PrivateData.request(LOCAL, REMOTE, 0));
        assertThat(accepted).isEmpty();
        wire.arrive(Frames.frame(1, 10));
        settle();
        wire.raise(handler -> handler.onEstablished(new byte[0]));
        settle();
        assertThat(accepted).hasSize(1);
        assertThat(accepted.get(0).calls).containsExactly("connected", "frame", "end");
        assertThat(accepted.get(0).link.remoteAddress()).isEqualTo(REMOTE);
    }

    @Test
    void anAcceptThatNeverCompletesIsFreedWithoutTheCore() {
        FakeEndpoint wire = request();
        wire.raise(handler -> handler.onFailed(new IOException("timed out")));
        settle();
        assertThat(accepted).isEmpty();
        assertThat(wire.closed).isTrue();
        assertThat(transport.blocksInUse()).isZero();
    }

    @Test
    void aTypeOfServiceIsAskedForAndEchoed() {
        assertThat(PrivateData.request(LOCAL, REMOTE, 200)[12]).isEqualTo((byte) 200);
        FakeEndpoint wire = verbs.request(REMOTE, KERNEL_PORT, PrivateData.request(REMOTE, LOCAL, 200));
        settle();
        assertThat(wire.acceptData).isEqualTo(PrivateData.request(LOCAL, REMOTE, 200));
    }

    @Test
    void anUnknownVersionIsRejectedWithZeros() {
        byte[] request = PrivateData.request(REMOTE, LOCAL, 0);
        request[8] = 5;
        FakeEndpoint wire = verbs.request(REMOTE, KERNEL_PORT, request);
        settle();
        assertThat(wire.rejectData).containsExactly(0, 0, 0, 0);
        assertThat(wire.closed).isTrue();
    }

    @Test
    void ourRequestWaitsWhileOneThatMayBeAKernelsStands() throws IOException {
        FakeEndpoint theirs = verbs.request(REMOTE, KERNEL_PORT, PrivateData.request(REMOTE, LOCAL, 0));
        settle();
        theirs.raise(handler -> handler.onEstablished(new byte[0]));
        settle();

        Peer abandoned = dial();
        Peer waiting = dial();
        transport.connect(REMOTE, NodeAddress.DEFAULT_NODE_PORT, 8, new Recorder());
        abandoned.core().link.close(false);
        settle();
        assertThat(verbs.dialled).extracting(wire -> wire.connectData != null).containsExactly(false, false, true);

        accepted.get(0).link.onRds4jPeer(0);
        assertThat(waiting.wire().connectData).isNotNull();
        assertThat(abandoned.wire().connectData).isNull();
    }

    @Test
    void manyLinksShareAFewRegions() throws IOException {
        for (int i = 0; i < 100; i++) {
            connect();
        }
        assertThat(transport.blocksInUse()).isEqualTo(100 * IDLE_BLOCKS);
        assertThat(verbs.regions).isEqualTo(5);
    }

    @Test
    void runningOutOfLockedMemoryFailsOnlyNewLinks() throws IOException {
        verbs.lockableBytes = 0;
        Peer busy = connect();
        busy.core().link.write(Frames.join(List.of(Frames.frame(1, 1 << 20))));
        connect().core().link.write(Frames.join(List.of(Frames.frame(1, 1 << 20))));
        connect();
        connect();
        int inUse = transport.blocksInUse();
        assertThat(dial().core().cause).hasMessage("out of locked memory");
        assertThat(request().closed).isTrue();
        assertThat(transport.blocksInUse()).isEqualTo(inUse);
        assertThat(busy.core().calls).isEmpty();
    }

    @Test
    void aFailedOpenLeavesNothing() {
        FakeVerbs other = new FakeVerbs();
        other.listeners.put(7000, (endpoint, data) -> {});
        assertThatThrownBy(() -> open(other, 7000, true)).isInstanceOf(AddressInUseException.class);
        other.lockableBytes = 0;
        assertThatThrownBy(() -> open(other, 0, true))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining("cannot use fake0: out of locked memory");
        assertThat(other.live).isEmpty();
    }

    @Test
    void theNodePortIsTheOneAskedForOrChosen() throws IOException {
        assertThat(transport.nodePort()).isEqualTo(NodeAddress.DEFAULT_NODE_PORT);
        IbTransport any = open(new FakeVerbs(), 0, true);
        assertThat(any.nodePort()).isEqualTo(40000);
        any.close();
    }

    @Test
    void aGracefulCloseWaitsForPostedSends() throws IOException {
        Peer peer = connect();
        peer.core().link.write(Frames.join(List.of(Frames.frame(1, 10))));
        peer.core().link.close(true);
        peer.wire().arrive(Frames.frame(1, 10));
        settle();
        assertThat(peer.wire().closed).isFalse();
        assertThat(peer.wire().transmit(1)).hasSize(1);
        settle();
        assertThat(peer.wire().closed).isTrue();
        assertThat(peer.wire().transmit(1)).isEmpty();
        assertThat(peer.core().calls).isEmpty();
    }

    @Test
    void closingTheTransportGivesUpOnAPeerThatTakesNothing() throws IOException {
        Peer peer = connect();
        peer.core().link.write(Frames.join(List.of(Frames.frame(1, 10))));
        peer.core().link.close(true);
        verbs.duringAwait = () -> assertThat(verbs.lastAwaitMillis).isPositive();
        transport.close();
        assertThat(peer.wire().closed).isTrue();
    }

    private FakeEndpoint request() {
        FakeEndpoint wire = verbs.request(REMOTE, KERNEL_PORT, PrivateData.request(REMOTE, LOCAL, 0));
        settle();
        return wire;
    }
}
