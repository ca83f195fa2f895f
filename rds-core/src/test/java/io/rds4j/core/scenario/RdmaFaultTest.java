package io.rds4j.core.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage.FetchAndAdd;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.Delivery;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.Region;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** RDMA over TCP when the stream is cut or stalls, and when the peer restarts. */
class RdmaFaultTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void anAddWhoseAnswerIsLostIsDroppedAndNotRepeated() throws Exception {
        Proxied pair = new Proxied(rig);
        ByteBuffer word = Rdma.direct(8, 1).putLong(0, 0);
        RdmaCookie cookie = Rdma.open(pair.server, word).cookie();
        pair.exchange();
        pair.proxy.swallow(TcpProxy.Direction.FROM_TARGET);
        Rdma.send(pair.client, pair.to, "once", FetchAndAdd.of(cookie, 0, 1).with(1), new ReceiptRequest(2));
        assertThat(pair.server.receive().text()).isEqualTo("once");
        pair.proxy.refuse();
        pair.proxy.heal();

        assertThat(Rdma.notifications(pair.client, 2))
                .containsExactly(new Receipt(2, Delivery.UNKNOWN), new RdmaStatus(1, RdmaOutcome.DROPPED, 0));
        assertThat(pair.client.remote(pair.to, cookie).fetchAndAdd(0, 0)).isOne();
        pair.assertClean();
    }

    @Test
    void aRegionClosesWhileItsReaderIsStalledAndLeaksNothingAfterwards() throws Exception {
        Proxied pair = new Proxied(rig);
        int size = 64 << 20;
        ByteBuffer memory = ByteBuffer.allocateDirect(size);
        Region region = Rdma.open(pair.server, memory);
        RdsAddress client = pair.exchange();
        ByteBuffer copy = ByteBuffer.allocate(size);
        long before = pair.proxy.forwarded(TcpProxy.Direction.FROM_TARGET);
        pair.proxy.freezeAfter(100_000);
        CompletableFuture<Void> read =
                pair.client.remote(pair.to, region.cookie()).readAsync(0, copy);
        Await.until("the read has begun", () -> pair.proxy.forwarded(TcpProxy.Direction.FROM_TARGET) > before + 50_000);

        region.close();
        byte[] secret = Traffic.random(1 << 20, 1);
        for (int at = 0; at < size; at += secret.length) {
            memory.put(at, secret);
        }
        pair.server.send(Traffic.text("after"), client);
        pair.proxy.heal();
        assertThat(Rdma.outcome(read)).isEqualTo(RdmaOutcome.REMOTE_ERROR);
        Rdma.assertBytes(copy, ByteBuffer.allocate(size));
        assertThat(pair.client.receive().text()).isEqualTo("after");
        assertThat(pair.clientNode.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void anOperationForAPeersLastIncarnationIsNotTriedOnItsNext() throws Exception {
        Proxied pair = new Proxied(rig, Rig.dialOnly(), Rig.tcp().name("server"));
        RdmaCookie cookie = Rdma.open(pair.server, Rdma.direct(8, 1)).cookie();
        pair.exchange();
        pair.partition();
        Rdma.send(pair.client, pair.to, "never", FetchAndAdd.of(cookie, 0, 1).with(1), new ReceiptRequest(2));
        pair.client.send(Traffic.text("plain"), pair.to);
        RdsNode successor = rig.open(Rig.tcp().name("server"));
        RdsSocket socket = Rig.bind(successor, Proxied.PORT);
        pair.proxy.retarget(successor.address());
        pair.proxy.heal();

        assertThat(socket.receive().text()).isEqualTo("plain");
        assertThat(Rdma.notifications(pair.client, 2))
                .containsExactly(
                        new Receipt(2, Delivery.OPERATION_FAILED), new RdmaStatus(1, RdmaOutcome.CANCELLED, 0));
    }

    @Test
    void wordOfAWriteDoesNotReachAPeerThatHasRestartedSince() throws Exception {
        Proxied pair = new Proxied(
                rig, Rig.dialOnly().memoryLimit(256 << 20), Rig.tcp().name("server"));
        RdmaCookie cookie =
                Rdma.open(pair.server, ByteBuffer.allocateDirect(1 << 20)).cookie();
        pair.exchange();
        pair.partition();
        // The write overtakes a backlog. The proxy stops at the answer to the read, long before the write's datagram
        // has its turn.
        pair.client.setSendLimit(Integer.MAX_VALUE);
        for (int i = 0; i < 30; i++) {
            pair.client.send(new byte[1 << 20], pair.to);
        }
        Rdma.send(
                pair.client,
                pair.to,
                "written",
                RdmaArgs.write(cookie, 0, ByteBuffer.allocate(1)).with(1, RdmaFlag.NOTIFY),
                new ReceiptRequest(2));
        Rdma.send(
                pair.client,
                pair.to,
                "",
                RdmaArgs.read(cookie, 0, ByteBuffer.allocate(1 << 20)).with(3, RdmaFlag.SILENT));
        synchronized (pair.proxy) {
            pair.proxy.heal();
            pair.proxy.freezeAfter(100_000);
        }
        assertThat(Rdma.notifications(pair.client, 1)).containsExactly(new RdmaStatus(1, RdmaOutcome.SUCCESS, 0));

        RdsNode successor = rig.open(Rig.tcp().name("server"));
        RdsSocket socket = Rig.bind(successor, Proxied.PORT);
        pair.proxy.retarget(successor.address());
        pair.proxy.refuse();
        pair.proxy.heal();
        rig.start(() -> pair.client.send(Traffic.text("plain"), pair.to));
        Datagram afterBacklog;
        do {
            afterBacklog = socket.receive();
        } while (afterBacklog.bytes().length == 1 << 20);
        assertThat(afterBacklog.text()).isEqualTo("plain");
        assertThat(Rdma.notifications(pair.client, 2))
                .containsExactly(new RdmaStatus(3, RdmaOutcome.DROPPED, 0), new Receipt(2, Delivery.CANCELLED));
    }

    @Test
    void operationsFollowAPeerThatTurnsOutToBeKnownUnderAnotherAddress() throws Exception {
        Proxied pair = new Proxied(rig);
        ByteBuffer word = Rdma.direct(8, 1).putLong(0, 0);
        RdmaCookie cookie = Rdma.open(pair.server, word).cookie();
        pair.exchange();
        TcpProxy other = rig.proxy(pair.serverNode);
        other.refuse();
        RdsAddress alias = other.address().port(Proxied.PORT);
        CompletableFuture<Long> first = pair.client.remote(alias, cookie).fetchAndAddAsync(0, 1);
        Rdma.send(pair.client, alias, "second", FetchAndAdd.of(cookie, 0, 1));
        other.heal();
        assertThat(pair.server.receive().text()).isEqualTo("second");
        assertThat(word.getLong(0)).isEqualTo(2);
        assertThat(Await.result(first)).isZero();
        Traffic.drain(pair.client);
    }

    @Test
    void droppedReadsAreRepeatedInOrderAndAWriteIsNot() throws Exception {
        Proxied pair = new Proxied(rig);
        ByteBuffer memory = Rdma.direct(8, 1).putLong(0, 0);
        RemoteBuffer remote =
                pair.client.remote(pair.to, Rdma.open(pair.server, memory).cookie());
        pair.exchange();
        pair.proxy.swallow(TcpProxy.Direction.FROM_TARGET);
        List<CompletableFuture<Void>> reads = new ArrayList<>();
        ByteBuffer shared = ByteBuffer.allocate(8);
        for (int i = 0; i < 8; i++) {
            reads.add(remote.readAsync(i, shared.slice(0, 8 - i)));
        }
        CompletableFuture<Void> cancelled = remote.readAsync(0, ByteBuffer.allocate(8));
        CompletableFuture<Void> write = remote.writeAsync(0, Rdma.direct(8, 2));
        Await.until("the write is stored", () -> served(pair, Counter.REGION_BYTES_WRITTEN) == 8);
        cancelled.cancel(false);
        pair.partition();
        memory.put(0, new byte[] {1, 2, 3, 4, 5, 6, 7, 8});
        CompletableFuture<Void> later = remote.readAsync(0, shared.slice(0, 1));

        pair.proxy.heal();

        assertThat(Rdma.outcome(write)).isEqualTo(RdmaOutcome.DROPPED);
        assertThat(Rdma.outcome(later)).isEqualTo(RdmaOutcome.SUCCESS);
        for (CompletableFuture<Void> read : reads) {
            assertThat(Rdma.outcome(read)).isEqualTo(RdmaOutcome.SUCCESS);
        }
        assertThat(shared.array())
                .as("each read overwrote all but the last byte of the one before")
                .containsExactly(1, 8, 8, 8, 8, 8, 8, 8);
        assertThat(served(pair, Counter.REGION_BYTES_WRITTEN)).isEqualTo(8);
        assertThat(pair.client.sendSummary().failedOperations()).isEqualTo(2);
    }

    @Test
    void aReadThatIsCutInTheMiddleStartsAgainFromItsFirstByte() throws Exception {
        Proxied pair = new Proxied(rig);
        int size = 1 << 20;
        ByteBuffer memory = Rdma.direct(size, 1);
        RemoteBuffer remote =
                pair.client.remote(pair.to, Rdma.open(pair.server, memory).cookie());
        pair.exchange();
        pair.proxy.cutAfter(TcpProxy.Direction.FROM_TARGET, 700_000);
        pair.proxy.cutNextAfter(TcpProxy.Direction.FROM_TARGET, 100_000);
        ByteBuffer buffer = ByteBuffer.allocateDirect(size + 9).position(4).limit(size + 4);

        remote.read(0, buffer);

        assertThat(pair.proxy.cuts()).isEqualTo(2);
        assertThat(List.of(buffer.position(), buffer.limit())).containsExactly(size + 4, size + 4);
        Rdma.assertBytes(buffer, ByteBuffer.allocate(size + 9).put(4, memory, 0, size));
    }

    @Test
    void aDroppedReadIsRepeatedOnlyUntilItsDeadline() throws Exception {
        Proxied pair = new Proxied(rig);
        RemoteBuffer remote = pair.client.remote(
                pair.to, Rdma.open(pair.server, Rdma.direct(8, 1)).cookie());
        pair.exchange();
        pair.proxy.swallow(TcpProxy.Direction.FROM_TARGET);
        Duration timeout = Duration.ofMillis(300);
        ByteBuffer buffer = ByteBuffer.allocate(8);
        CompletableFuture<Void> timed = remote.withTimeout(timeout).readAsync(0, buffer);
        pair.client.setSendTimeout(timeout);
        CompletableFuture<Void> plain = remote.readAsync(0, ByteBuffer.allocate(8));
        Task blocking = rig.start(() -> assertThatThrownBy(() -> remote.read(0, ByteBuffer.allocate(8)))
                .isInstanceOf(RdsTimeoutException.class)
                .hasMessageNotContaining("never began"));
        Await.until("the reads have begun", () -> served(pair, Counter.REGION_BYTES_READ) == 24);

        pair.partition();

        assertThat(Rdma.failure(timed)).isInstanceOf(RdsTimeoutException.class);
        assertThat(buffer.position()).isZero();
        assertThat(Rdma.outcome(plain)).isEqualTo(RdmaOutcome.DROPPED);
        blocking.join();
        Await.until("nothing is pending", () -> pair.client.sendSummary().pendingOperations() == 0);
    }

    @ParameterizedTest
    @ValueSource(strings = {"restart", "close before", "close after"})
    void aDroppedReadEndsWithItsOwnerOrItsSocket(String ending) throws Exception {
        Proxied pair = new Proxied(rig, Rig.dialOnly(), Rig.tcp().name("server"));
        RemoteBuffer remote = pair.client.remote(
                pair.to, Rdma.open(pair.server, Rdma.direct(8, 1)).cookie());
        pair.exchange();
        pair.proxy.swallow(TcpProxy.Direction.FROM_TARGET);
        pair.client.setSendTimeout(null);
        CompletableFuture<Void> read = remote.readAsync(0, ByteBuffer.allocate(8));
        Await.until("the read has begun", () -> served(pair, Counter.REGION_BYTES_READ) == 8);

        if (ending.equals("close before")) {
            pair.client.close(Duration.ZERO);
        }
        pair.partition();
        if (ending.equals("restart")) {
            pair.proxy.retarget(rig.open(Rig.tcp().name("server")).address());
            pair.proxy.heal();
        } else {
            pair.client.close(Duration.ZERO);
        }

        assertThat(Rdma.outcome(read)).isEqualTo(RdmaOutcome.DROPPED);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void givingUpAReadSparesTheLinkAndTheBuffer(boolean blocking) throws Exception {
        Proxied pair = new Proxied(rig);
        int size = 2 << 20;
        ByteBuffer memory = Rdma.direct(size, 1);
        RemoteBuffer remote =
                pair.client.remote(pair.to, Rdma.open(pair.server, memory).cookie());
        RemoteBuffer hasty = remote.withTimeout(Duration.ofMillis(200));
        pair.exchange();
        ByteBuffer buffer = ByteBuffer.allocateDirect(size);
        pair.proxy.freezeAfter(100_000); // Within a frame that goes straight to the buffer.

        if (blocking) {
            assertThatThrownBy(() -> hasty.read(0, buffer)).isInstanceOf(RdsTimeoutException.class);
        } else {
            assertThat(Rdma.failure(hasty.readAsync(0, buffer))).isInstanceOf(RdsTimeoutException.class);
        }
        assertThat(buffer.position()).isZero();
        buffer.put(0, new byte[size]);
        pair.proxy.heal();

        ByteBuffer copy = ByteBuffer.allocateDirect(size);
        remote.read(0, copy);
        Rdma.assertBytes(copy, memory);
        Rdma.assertBytes(buffer, ByteBuffer.allocate(size));
        assertThat(pair.clientNode.statistics().get(Counter.DISCONNECTS)).isZero();
    }

    @Test
    void aWriteAndAnAtomicThatHaveBegunFailTheirFuturesAtTheDeadline() throws Exception {
        Proxied pair = new Proxied(rig);
        RemoteBuffer hasty = pair.client
                .remote(pair.to, Rdma.open(pair.server, Rdma.direct(8, 1)).cookie())
                .withTimeout(Await.BRIEFLY);
        pair.exchange();
        pair.proxy.swallow(TcpProxy.Direction.FROM_TARGET);

        assertThat(Rdma.failure(hasty.fetchAndAddAsync(0, 1))).isInstanceOf(RdsTimeoutException.class);
        assertThat(pair.clientNode.statistics().get(Counter.DISCONNECTS)).isZero();
        assertThat(Rdma.failure(hasty.writeAsync(0, ByteBuffer.allocate(8)))).isInstanceOf(RdsTimeoutException.class);
        pair.proxy.heal();
    }

    private static long served(Proxied pair, Counter counter) {
        return pair.serverNode.statistics().get(counter);
    }
}
