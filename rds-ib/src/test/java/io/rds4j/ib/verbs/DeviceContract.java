package io.rds4j.ib.verbs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.core.testing.Await;
import io.rds4j.ib.disni.DisniDatagramQueuePair;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Attributes, contexts, waiting and closing. */
interface DeviceContract {
    @Test
    default void theAttributesAllowWhatTheSuiteDoes(Pair pair) {
        DeviceAttributes attributes = pair.near.device.attributes();
        assertThat(pair.near.context.attributes()).isEqualTo(attributes);
        assertThat(attributes.name()).isNotBlank();
        assertThat(attributes.guid()).isNotZero();
        assertThat(List.of(
                        attributes.port(),
                        attributes.maxQueuePairs(),
                        attributes.maxCompletionQueues(),
                        attributes.maxProtectionDomains(),
                        attributes.maxRegions(),
                        attributes.maxScatterEntries(),
                        attributes.maxReadsIn(),
                        attributes.maxReadsOut()))
                .allMatch(limit -> limit > 0);
        assertThat(attributes.maxQueueDepth()).isGreaterThanOrEqualTo(Side.DEPTH);
        assertThat(attributes.maxCompletions()).isGreaterThanOrEqualTo(4 * Side.DEPTH);
        assertThat(attributes.maxMessageBytes()).isGreaterThanOrEqualTo(1 << 20);
        assertThat(attributes.maxRegionBytes()).isGreaterThanOrEqualTo(1 << 20);
    }

    @Test
    default void thePortIsActiveAndHasItsAddressAsAGid(Pair pair) throws IOException {
        PortState port = pair.near.device.queryPort();
        assertThat(port.active()).isTrue();
        assertThat(port.mtu()).isIn(256, 512, 1024, 2048, 4096);
        assertThat(port.gids()).allMatch(gid -> gid.contains(":"));
        List<InetAddress> addresses = new ArrayList<>();
        for (String gid : port.gids()) {
            addresses.add(InetAddress.getByName(gid));
        }
        assertThat(addresses).contains(pair.near.device.address());
    }

    @Test
    default void aDeviceServesItsOwnQueryAndNoOther(Pair pair) {
        Device device = pair.near.device;
        String name = device.attributes().name();
        int port = device.attributes().port();
        assertThat(device.serves(new DeviceQuery(name, port, device.address(), device.udpPort())))
                .isTrue();
        assertThat(device.serves(new DeviceQuery("other", port, device.address(), device.udpPort())))
                .isFalse();
        assertThat(device.serves(new DeviceQuery(name, port + 1, device.address(), device.udpPort())))
                .isFalse();
    }

    @Test
    default void aQueueBeyondTheLimitIsRefusedAndLeavesNothing(Pair pair) {
        DeviceContext context = pair.near.context;
        int before = context.openObjects();
        assertThatThrownBy(
                        () -> context.createCompletionQueue(context.attributes().maxCompletions() + 1, () -> {}))
                .isInstanceOf(IOException.class);
        assertThat(context.openObjects()).isEqualTo(before);
    }

    @Test
    @Tag("datagrams")
    default void aCompletionQueueThatOverrunsIsReportedToItsOwner(Pair pair) throws IOException {
        Side side = pair.near.sibling(false);
        CompletionQueue small = side.context.createCompletionQueue(2, () -> {});
        DatagramQueuePair datagrams =
                DisniDatagramQueuePair.createOn(side.context, side.domain, small, SendList.CAPACITY, 1, 1);
        MemoryRegion region = side.memory(8).region;
        SendList list = new SendList();
        for (int i = 0; i < SendList.CAPACITY; i++) {
            list.addSend(i, region, 0, 8, SendList.SIGNALLED);
        }
        datagrams.post(
                datagrams.destination(side.device.address(), side.device.udpPort(), datagrams.number(), 1), list);
        AsyncEvent event = side.awaitEvent(AsyncEvent.Type.COMPLETION_QUEUE_ERROR);
        assertThat(event.owner()).isSameAs(side.context);
        assertThat(event.subject()).isSameAs(small);
    }

    @Test
    default void contextsOnOneDeviceKeepToTheirOwnConnections(Pair pair) throws IOException {
        Side nearSibling = pair.near.sibling(true);
        Side farSibling = pair.far.sibling(true);
        pair.connect();
        nearSibling.connectTo(farSibling);
        Pair.assertCarries(nearSibling, farSibling);
        assertThat(pair.near.completions).isEmpty();
        assertThat(pair.far.completions).isEmpty();

        nearSibling.close();
        pair.pump.until("the sibling's peer hears", () -> farSibling.disconnected);
        Pair.assertCarries(pair.near, pair.far);
        assertThat(pair.far.disconnected).isFalse();
    }

    @Test
    default void twoContextsOfOneDeviceConnect(Pair pair) throws IOException {
        Side sibling = pair.near.sibling(false);
        pair.near.connectTo(sibling);
        Pair.assertCarries(pair.near, sibling);
        Pair.assertCarries(sibling, pair.near);
    }

    @Test
    @Tag("datagrams")
    default void openObjectsAreCountedAndClosingTwiceDoesNothing(Pair pair) throws IOException {
        Device device = pair.near.device;
        try (DeviceContext context = device.openContext(device.address(), false)) {
            assertThat(context.openObjects()).isZero();
            ProtectionDomain domain = context.createProtectionDomain();
            CompletionQueue queue = context.createCompletionQueue(8, () -> {});
            DatagramQueuePair datagrams = DisniDatagramQueuePair.createOn(context, domain, queue, 4, 4, 1);
            List<VerbsObject> objects = List.of(
                    context.connectionManager().bind(0),
                    datagrams.destination(device.address(), device.udpPort(), datagrams.number(), 1),
                    datagrams,
                    domain.register(ByteBuffer.allocateDirect(1)),
                    queue,
                    domain);
            int open = objects.size();
            for (VerbsObject object : objects) {
                assertThat(context.openObjects()).isEqualTo(open--);
                object.close();
                object.close();
            }
            assertThat(context.openObjects()).isZero();
        }
    }

    @Test
    default void anAbruptCloseEndsAllThatTheContextMade(Pair pair) throws IOException {
        pair.connect();
        int port = pair.far.listen(0).port();
        Memory sink = pair.far.memory(8);
        pair.far.receive(1, sink, 0, 8);
        assertThat(pair.far.context.openObjects()).isEqualTo(5);

        pair.far.close();
        assertThat(pair.far.context.openObjects()).isZero();
        pair.far.context.close();
        sink.region.close();
        pair.far.endpoint.close();

        // A software device says its goodbyes through the contexts that are left.
        Side successor = pair.far.sibling(false);
        pair.pump.until("the peer hears", () -> pair.near.disconnected);
        assertThat(successor.listen(port).port()).isEqualTo(port);
        assertThat(pair.far.disconnected).isFalse();
    }

    @Test
    default void aWakeupEndsTheNextWaitOrTheCurrent(Pair pair) throws Exception {
        DeviceContext context = pair.near.context;
        context.wakeup();
        Await.result(CompletableFuture.runAsync(() -> context.await(DeviceContext.FOREVER)));

        CompletableFuture<Void> waiter = CompletableFuture.runAsync(() -> context.await(DeviceContext.FOREVER));
        pair.far.context.await((int) Await.BRIEFLY.toMillis());
        context.wakeup();
        Await.result(waiter);

        pair.near.close();
        context.wakeup();
    }

    @Test
    default void aCompletionEndsAWaitOnAnArmedQueue(Pair pair) throws Exception {
        pair.connect();
        Side far = pair.far;
        Memory source = pair.near.memory(8);
        far.receive(1, far.memory(8), 0, 8);
        far.queue.arm();
        pair.pump.forget(far);
        CompletableFuture<Void> waiter = CompletableFuture.runAsync(() -> {
            while (far.notifications == 0) {
                far.context.await(DeviceContext.FOREVER);
                far.context.dispatch();
            }
        });
        pair.near.post(list -> list.addSend(2, source.region, 0, 8, 0));
        pair.pump.until("the waiter is told", waiter::isDone);
        Await.result(waiter);
        assertThat(far.queue.poll()).isOne();
        far.close();
    }
}
