package io.rds4j.ib.verbs;

import static io.rds4j.ib.verbs.DatagramQueuePair.ROUTE_HEADER_BYTES;
import static io.rds4j.ib.verbs.SendList.SIGNALLED;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.disni.DisniDatagramQueuePair;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Unreliable datagrams. They are never sent again, so a link that loses packets cannot pass these. */
interface DatagramContract {
    int QUEUE_KEY = 0x0123_4567;

    @Test
    @Tag("datagrams")
    default void datagramsUpToTheMtuArriveAfterTheRouteHeader(Pair pair) throws IOException {
        DatagramQueuePair sender = open(pair.near);
        DatagramQueuePair receiver = open(pair.far);
        DatagramQueuePair.Destination to = route(sender, pair.far, receiver.number(), QUEUE_KEY);
        int mtu = pair.mtu();
        Memory source = pair.near.memory(mtu);
        for (int length : new int[] {0, 1, mtu - 1, mtu}) {
            Memory sink = pair.far.memory(ROUTE_HEADER_BYTES + mtu);
            Side.receive(receiver, 1, sink, 0, ROUTE_HEADER_BYTES + mtu);
            send(pair, sender, to, list -> list.addSend(2, source.region, 0, length, SIGNALLED));

            Completion received = pair.far.expect(1);
            assertThat(received.bytes()).isEqualTo(ROUTE_HEADER_BYTES + length);
            assertThat(received.sourceQueuePair()).isEqualTo(sender.number());
            assertThat(received.immediate()).isEmpty();
            assertThat(sink.bytes.slice(ROUTE_HEADER_BYTES, length)).isEqualTo(source.bytes.slice(0, length));
            sink.assertHolds(0, sink.bytes.slice(0, ROUTE_HEADER_BYTES + length));
            // Both kinds of IP header end with the source and the destination.
            byte[] from = pair.near.device.address().getAddress();
            assertThat(sink.bytes.slice(ROUTE_HEADER_BYTES - 2 * from.length, from.length))
                    .isEqualTo(ByteBuffer.wrap(from));
        }
    }

    @Test
    @Tag("datagrams")
    default void aDatagramCarriesAnImmediate(Pair pair) throws IOException {
        DatagramQueuePair sender = open(pair.near);
        DatagramQueuePair receiver = open(pair.far);
        Memory source = pair.near.memory(8);
        Side.receive(receiver, 1, pair.far.memory(64), 0, 64);
        send(pair, sender, route(sender, pair.far, receiver.number(), QUEUE_KEY), list -> {
            list.addSend(2, source.region, 0, 8, SIGNALLED);
            list.addImmediate(0x8102_0304);
        });
        assertThat(pair.far.expect(1).immediate()).hasValue(0x8102_0304);
    }

    @Test
    @Tag("datagrams")
    default void aDatagramWithAWrongKeyOrNumberIsDroppedWithoutAWord(Pair pair) throws IOException {
        DatagramQueuePair sender = open(pair.near);
        DatagramQueuePair receiver = open(pair.far);
        DatagramQueuePair gone = open(pair.far);
        int goneNumber = gone.number();
        gone.close();
        Memory source = pair.near.memory(8);
        Side.receive(receiver, 1, pair.far.memory(64), 0, 64);
        send(
                pair,
                sender,
                route(sender, pair.far, receiver.number(), QUEUE_KEY + 1),
                list -> list.addSend(2, source.region, 0, 1, SIGNALLED));
        send(
                pair,
                sender,
                route(sender, pair.far, goneNumber, QUEUE_KEY),
                list -> list.addSend(2, source.region, 0, 2, SIGNALLED));
        pair.pump.briefly();
        send(
                pair,
                sender,
                route(sender, pair.far, receiver.number(), QUEUE_KEY),
                list -> list.addSend(2, source.region, 0, 3, SIGNALLED));
        assertThat(pair.far.expect(1).bytes()).isEqualTo(ROUTE_HEADER_BYTES + 3);
    }

    private static DatagramQueuePair open(Side side) throws IOException {
        return DisniDatagramQueuePair.createOn(side.context, side.domain, side.queue, 8, 8, QUEUE_KEY);
    }

    private static DatagramQueuePair.Destination route(DatagramQueuePair from, Side to, int number, int key)
            throws IOException {
        return from.destination(to.device.address(), to.device.udpPort(), number, key);
    }

    private static void send(
            Pair pair, DatagramQueuePair from, DatagramQueuePair.Destination to, Consumer<SendList> request)
            throws IOException {
        SendList list = new SendList();
        request.accept(list);
        from.post(to, list);
        pair.near.expect(2);
    }
}
