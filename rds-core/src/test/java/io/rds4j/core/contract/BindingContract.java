package io.rds4j.core.contract;

import static io.rds4j.core.testing.Await.BRIEFLY;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.AddressNotAvailableException;
import io.rds4j.DatagramTooLargeException;
import io.rds4j.Delivery;
import io.rds4j.InvalidAddressException;
import io.rds4j.NotConnectedException;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Ports, default destinations, starting, and bad arguments. */
interface BindingContract {
    @Test
    default void portZeroPicksAFreePort(Ends ends) throws Exception {
        Set<Integer> ports = new HashSet<>(Set.of(ends.sender.localAddress().port()));
        for (int i = 0; i < 50; i++) {
            RdsAddress address = ends.near.bind(0).localAddress();
            assertThat(address.node()).isEqualTo(ends.near.address());
            assertThat(address.port()).isBetween(32_768, 65_535);
            assertThat(ports.add(address.port())).isTrue();
        }
        assertThat(ends.near.address().nodePort()).isPositive();
    }

    @Test
    default void theLowestAndHighestPortsCarryDatagrams(Ends ends) throws Exception {
        RdsSocket low = bind(ends.near, 2);
        RdsSocket high = bind(ends.far, 65_535);

        assertThat(Traffic.pass(low, high.localAddress(), high)).isEqualTo(low.localAddress());
        assertThat(Traffic.pass(high, low.localAddress(), low)).isEqualTo(high.localAddress());
    }

    @Test
    default void aBadBindNamesItsCause(Ends ends) throws Exception {
        assertThatExceptionOfType(AddressInUseException.class)
                .isThrownBy(() -> ends.far.bind(ends.to))
                .withMessageContaining(String.valueOf(ends.to.port()))
                .withMessageEndingWith("(EADDRINUSE)");
        assertThatExceptionOfType(AddressNotAvailableException.class)
                .isThrownBy(() -> ends.far.bind(RdsAddress.parse("127.9.9.9:5000")))
                .withMessageContaining("127.9.9.9")
                .withMessageEndingWith("(EADDRNOTAVAIL)");
        for (int port : new int[] {1, -1, 65_536}) {
            assertThatExceptionOfType(InvalidAddressException.class)
                    .isThrownBy(() -> ends.far.bind(port))
                    .withMessageContaining("port")
                    .withMessageEndingWith("(EINVAL)");
        }
        ends.assertUnharmed();
    }

    @Test
    default void connectSetsADefaultAndFiltersNothing(Ends ends) throws Exception {
        assertThat(ends.sender.remoteAddress()).isEmpty();
        ends.sender.connect(ends.unbound());
        ends.sender.connect(ends.to);
        ends.receiver.connect(ends.unbound());
        assertThat(ends.sender.remoteAddress()).contains(ends.to);
        assertThat(ends.near.peers()).isEmpty();

        RdsSocket other = bind(ends.far);
        ends.sender.send(text("one"));
        ends.sender.sendmsg(new OutgoingMessage(text("elsewhere")).to(other.localAddress()));
        ends.sender.sendmsg(new OutgoingMessage(text("two")));

        assertThat(ends.receiver.receive().text()).isEqualTo("one");
        assertThat(ends.receiver.receive().text()).isEqualTo("two");
        assertThat(other.receive().text()).isEqualTo("elsewhere");
    }

    @Test
    default void aSendNeedsADestination(Ends ends) {
        assertThatExceptionOfType(NotConnectedException.class)
                .isThrownBy(() -> ends.sender.send(text("lost")))
                .withMessageEndingWith("(ENOTCONN)");
        assertThatExceptionOfType(NotConnectedException.class)
                .isThrownBy(() -> ends.sender.sendmsg(new OutgoingMessage(text("lost"))));
    }

    @Test
    default void onlyUnicastDestinationsAreLegal(Ends ends) {
        for (String host : List.of("0.0.0.0", "255.255.255.255", "224.0.0.1", "[::]", "[ff02::1]")) {
            RdsAddress bad = RdsAddress.parse(host + ":4001");
            assertEverySendThrows(ends.sender, text("lost"), bad, InvalidAddressException.class, host);
        }
        assertThat(ends.near.peers()).isEmpty();
    }

    @Test
    default void anOversizedDatagramIsRefusedWhole(Ends ends) throws Exception {
        ByteBuffer oversized = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES + 1);
        assertEverySendThrows(ends.sender, oversized, ends.to, DatagramTooLargeException.class, "(EMSGSIZE)");

        ByteBuffer[] parts = {text("x"), ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES)};
        assertThatExceptionOfType(DatagramTooLargeException.class)
                .isThrownBy(() -> ends.sender.sendmsg(new OutgoingMessage(parts).to(ends.to)));
        assertThat(parts).allMatch(part -> part.position() == 0);

        ByteBuffer[] fourGibibytes = new ByteBuffer[4096];
        Arrays.setAll(fourGibibytes, i -> parts[1].duplicate());
        assertThatExceptionOfType(DatagramTooLargeException.class)
                .isThrownBy(() -> ends.sender.sendmsg(new OutgoingMessage(fourGibibytes).to(ends.to)));

        assertThatExceptionOfType(DatagramTooLargeException.class)
                .isThrownBy(() -> ends.sender.sendBatch(new ByteBuffer[] {text("first"), oversized}, 0, 2, ends.to));
        ends.assertUnharmed();
    }

    @Test
    default void limitsHaveDefaultsAndMustBePositive(Ends ends) {
        RdsSocket socket = ends.sender;
        for (int bad : new int[] {0, -1}) {
            assertThatThrownBy(() -> socket.setSendLimit(bad)).isInstanceOf(IllegalArgumentException.class);
            assertThatThrownBy(() -> socket.setReceiveLimit(bad)).isInstanceOf(IllegalArgumentException.class);
        }
        assertThat(socket.sendLimit()).isEqualTo(8 << 20);
        assertThat(socket.receiveLimit()).isEqualTo(4 << 20);

        socket.setSendLimit(1);
        socket.setReceiveLimit(Integer.MAX_VALUE);
        assertThat(socket.sendLimit()).isEqualTo(1);
        assertThat(socket.receiveLimit()).isEqualTo(Integer.MAX_VALUE);
    }

    @Test
    default void aServiceBindsItsPortsBeforeItTakesTraffic(Ends ends) throws Exception {
        RdsNode service = ends.rig.build(ends.newNode());
        var early = ends.sender.sendWithReceipt(text("early"), service.address().port(7000));
        assertThat(ends.sender.drain(BRIEFLY).pending()).isEqualTo(1);

        RdsSocket port = bind(service, 7000);
        port.send(text("queued before start"), ends.to);
        assertThat(port.drain(BRIEFLY).pending()).isEqualTo(1);
        service.start();
        service.start();

        assertThat(Await.result(early)).isEqualTo(Delivery.DELIVERED);
        assertThat(port.receive().text()).isEqualTo("early");
        assertThat(ends.receiver.receive().text()).isEqualTo("queued before start");
    }

    private static void assertEverySendThrows(
            RdsSocket socket, ByteBuffer payload, RdsAddress to, Class<? extends Exception> type, String message) {
        List<Task.Work> sends = List.of(
                () -> socket.send(payload, to),
                () -> socket.send(new byte[payload.remaining()], to),
                () -> socket.trySend(payload, to),
                () -> socket.sendBatch(new ByteBuffer[] {payload}, 0, 1, to),
                () -> Await.result(socket.sendWithReceipt(payload, to)),
                () -> socket.sendmsg(new OutgoingMessage(payload).to(to)));
        for (Task.Work send : sends) {
            assertThatThrownBy(send::run).isInstanceOf(type).hasMessageContaining(message);
        }
        assertThat(payload.position()).isZero();
        assertThat(socket.sendSummary().allDelivered()).isTrue();
    }
}
