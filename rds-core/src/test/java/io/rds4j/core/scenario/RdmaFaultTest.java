package io.rds4j.core.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage.FetchAndAdd;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Datagram;
import io.rds4j.Delivery;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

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
}
