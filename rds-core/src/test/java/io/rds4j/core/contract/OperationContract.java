package io.rds4j.core.contract;

import static io.rds4j.RdmaFlag.FENCE;
import static io.rds4j.RdmaFlag.NOTIFY;
import static io.rds4j.RdmaFlag.SILENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ControlMessage.CompareAndSwap;
import io.rds4j.ControlMessage.FetchAndAdd;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads, writes and atomics that succeed, and their order. */
interface OperationContract {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    default void transfersOfEveryShapeAreExact(boolean direct, Ends ends) throws Exception {
        // The two near 8,192 would make a frame as long as a congestion map.
        for (int size :
                List.of(1, 4096, 4097, 8167, 8191, 32_767, 32_768, 65_537, 262_145, (ends.volume(30) << 18) + 3)) {
            ByteBuffer memory = Rdma.direct(size + 10, 1);
            ByteBuffer local = direct ? Rdma.direct(size, 2) : ByteBuffer.wrap(Traffic.random(size, 2));
            try (Region region = Rdma.open(ends.receiver, memory)) {
                RemoteBuffer remote = ends.sender.remote(ends.to, region.cookie());
                remote.write(3, local);
                assertThat(local.hasRemaining()).isFalse();
                Rdma.assertBytes(memory, Rdma.direct(size + 10, 1).put(3, Traffic.random(size, 2)));
                remote.read(10, local.clear());
                Rdma.assertBytes(local, memory.slice(10, size));
            }
        }
        ends.assertUnharmed();
    }

    @Test
    default void scatterListsMixHeapAndDirectBuffers(Ends ends) throws Exception {
        Random random = new Random(1);
        List<ByteBuffer> out = new ArrayList<>();
        List<ByteBuffer> in = new ArrayList<>();
        ByteBuffer model = ByteBuffer.allocate(8 << 20);
        for (int i = 0; i < RdsSocket.MAX_RDMA_BUFFERS; i++) {
            int size = 1 + random.nextInt(i % 100 == 0 ? 200_000 : 200);
            out.add(
                    random.nextBoolean()
                            ? Rdma.direct(size, i)
                            : ByteBuffer.wrap(Traffic.random(size, i)).asReadOnlyBuffer());
            in.add(0, random.nextBoolean() ? ByteBuffer.allocateDirect(size) : ByteBuffer.allocate(size));
            model.put(Traffic.random(size, i));
        }
        Region region =
                Rdma.open(ends.receiver, ByteBuffer.allocateDirect(model.flip().limit()));
        Rdma.send(
                ends.sender,
                ends.to,
                "",
                RdmaArgs.write(region.cookie(), 0, out.toArray(ByteBuffer[]::new))
                        .with(1, SILENT, NOTIFY));
        Rdma.send(
                ends.sender,
                ends.to,
                "",
                RdmaArgs.read(region.cookie(), 0, in.toArray(ByteBuffer[]::new)).with(2, SILENT, NOTIFY));

        assertThat(Rdma.notifications(ends.sender, 2))
                .containsExactly(new RdmaStatus(1, RdmaOutcome.SUCCESS, 0), new RdmaStatus(2, RdmaOutcome.SUCCESS, 0));
        ByteBuffer joined = ByteBuffer.allocate(model.limit());
        in.forEach(part -> joined.put(part.flip()));
        Rdma.assertBytes(joined, model.slice());
        Traffic.expectNothing(ends.receiver);
        assertThat(ends.near.statistics().get(Counter.RDMA_BYTES)).isEqualTo(2L * model.limit());
    }

    @Test
    default void writtenDataIsInPlaceWhenALaterDatagramComes(Ends ends) throws Exception {
        int size = 300_000;
        int count = ends.volume(40);
        ByteBuffer memory = ByteBuffer.allocateDirect(count * size);
        RdmaCookie cookie = Rdma.open(ends.receiver, memory).cookie();
        Task writer = ends.rig.start(() -> {
            for (int i = 0; i < count; i++) {
                RdmaArgs write = RdmaArgs.write(cookie, (long) i * size, Rdma.direct(size, i));
                Rdma.send(ends.sender, ends.to, i % 2 == 0 ? "" + i : "", write.with(i, SILENT));
                if (i % 2 != 0) {
                    ends.sender.send(Traffic.text("" + i), ends.to);
                }
            }
        });
        for (int i = 0; i < count; i++) {
            assertThat(ends.receiver.receive().text()).isEqualTo("" + i);
            Rdma.assertBytes(memory.slice(i * size, size), ByteBuffer.wrap(Traffic.random(size, i)));
        }
        writer.join();
        Traffic.drain(ends.sender);
        Traffic.expectNothing(ends.sender);
    }

    @Test
    default void aReadHasEndedWhenItsDatagramComes(Ends ends) throws Exception {
        ByteBuffer memory = Rdma.direct(4 << 20, 1);
        ByteBuffer copy = ByteBuffer.allocateDirect(4 << 20);
        Rdma.send(
                ends.sender,
                ends.to,
                "read",
                RdmaArgs.read(Rdma.open(ends.receiver, memory).cookie(), 0, copy)
                        .with(1, FENCE));
        ends.receiver.receive();
        Rdma.assertBytes(copy, memory);
    }

    @Test
    default void aFencedWriteWaitsForTheReadBeforeIt(Ends ends) throws Exception {
        int size = 4 << 20;
        RdmaCookie cookie = Rdma.open(ends.receiver, Rdma.direct(size, 1)).cookie();
        ByteBuffer copy = ByteBuffer.allocateDirect(size);
        CompletableFuture<Void> read = ends.sender.remote(ends.to, cookie).readAsync(0, copy);
        Rdma.send(
                ends.sender,
                ends.to,
                "",
                RdmaArgs.write(cookie, size - 64, ByteBuffer.allocate(64)).with(1, FENCE));
        Await.result(read);
        Rdma.assertBytes(copy, Rdma.direct(size, 1));
    }

    @Test
    @Tag("atomics")
    default void silentOperationsPassACongestedPortAndDrainWaitsForThem(Ends ends) throws Exception {
        ends.congest();
        ByteBuffer word = ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder());
        RdmaCookie cookie = Rdma.open(ends.receiver, word).cookie();
        int count = ends.volume(3 * RdsSocket.MAX_PENDING_OPERATIONS);
        for (int i = 0; i < count; i++) {
            Rdma.send(ends.sender, ends.to, "", FetchAndAdd.of(cookie, 0, 1).with(i, SILENT));
        }
        Traffic.drain(ends.sender);
        assertThat(word.getLong(0)).isEqualTo(count);
    }

    @Test
    @Tag("atomics")
    default void atomicsReturnTheOldValueInOrder(Ends ends) throws Exception {
        ByteBuffer memory = Rdma.direct(24, 1).putLong(8, Long.MAX_VALUE);
        RemoteBuffer remote =
                ends.sender.remote(ends.to, Rdma.open(ends.receiver, memory).cookie());
        assertThat(remote.fetchAndAdd(8, 1)).isEqualTo(Long.MAX_VALUE);
        assertThat(remote.compareAndSwap(8, 0, 5)).isEqualTo(Long.MIN_VALUE);
        CompletableFuture<Long> swap = remote.compareAndSwapAsync(8, Long.MIN_VALUE, 7);
        assertThat(Await.result(remote.fetchAndAddAsync(8, -2))).isEqualTo(7);
        assertThat(Await.result(swap)).isEqualTo(Long.MIN_VALUE);
        Rdma.assertBytes(memory, Rdma.direct(24, 1).putLong(8, 5));
    }

    @Test
    @Tag("atomics")
    default void masksConfineAnAtomic(Ends ends) throws Exception {
        ByteBuffer word = Rdma.direct(8, 1).putLong(0, 0x0000_0001_FFFF_FFFFL);
        RdmaCookie cookie = Rdma.open(ends.receiver, word).cookie();
        Rdma.send(
                ends.sender,
                ends.to,
                "",
                FetchAndAdd.of(cookie, 0, 0x0000_0001_0000_0002L)
                        .masked(1L << 31)
                        .with(1, NOTIFY));
        Rdma.send(
                ends.sender,
                ends.to,
                "",
                CompareAndSwap.of(cookie, 0, 0x77, -1).masked(0xFF, -1).with(2, NOTIFY));
        Rdma.send(
                ends.sender,
                ends.to,
                "",
                CompareAndSwap.of(cookie, 0, 0xAB01, 0x12_3456)
                        .masked(0xFF, 0xFF00)
                        .with(3, NOTIFY));
        Rdma.send(ends.sender, ends.to, "", FetchAndAdd.of(cookie, 0, 1).with(4, NOTIFY));
        assertThat(Rdma.notifications(ends.sender, 4))
                .containsExactly(
                        new RdmaStatus(1, RdmaOutcome.SUCCESS, 0x0000_0001_FFFF_FFFFL),
                        new RdmaStatus(2, RdmaOutcome.SUCCESS, 0x0000_0002_0000_0001L),
                        new RdmaStatus(3, RdmaOutcome.SUCCESS, 0x0000_0002_0000_0001L),
                        new RdmaStatus(4, RdmaOutcome.SUCCESS, 0x0000_0002_0000_3401L));
    }

    @Test
    @Tag("atomics")
    default void maskedAndPlainAddsOfSeveralNodesAllCount(Ends ends) throws Exception {
        ByteBuffer word = Rdma.direct(8, 1).putLong(0, 0);
        RdmaCookie cookie = Rdma.open(ends.receiver, word).cookie();
        int each = ends.volume(500);
        List<Task> adders = new ArrayList<>();
        for (long mask : List.of(0L, 1L << 31, 1L << 31)) {
            RdsSocket socket = Rig.bind(ends.anotherNode());
            adders.add(ends.rig.start(() -> {
                for (int i = 0; i < each; i++) {
                    Rdma.send(
                            socket,
                            ends.to,
                            "",
                            FetchAndAdd.of(cookie, 0, 1).masked(mask).with(i, SILENT));
                }
                Traffic.drain(socket);
            }));
        }
        for (Task adder : adders) {
            adder.join();
        }
        assertThat(word.getLong(0)).isEqualTo(3L * each);
    }

    @Test
    @Tag("atomics")
    default void oneMessageCarriesATransferAndThenAnAtomic(Ends ends) throws Exception {
        ByteBuffer word = Rdma.direct(8, 1);
        RdmaCookie cookie = Rdma.open(ends.receiver, word).cookie();
        Rdma.send(
                ends.sender,
                ends.to,
                "both",
                FetchAndAdd.of(cookie, 0, 2).with(2, NOTIFY),
                new ReceiptRequest(3),
                RdmaArgs.write(cookie, 0, Rdma.direct(8, 1).putLong(0, 40)).with(1, NOTIFY));
        assertThat(ends.receiver.receive().text()).isEqualTo("both");
        assertThat(word.getLong(0)).isEqualTo(42);
        assertThat(Rdma.notifications(ends.sender, 3))
                .containsExactly(
                        new RdmaStatus(1, RdmaOutcome.SUCCESS, 0),
                        new RdmaStatus(2, RdmaOutcome.SUCCESS, 40),
                        new Receipt(3, Delivery.DELIVERED));
    }

    @Test
    default void bothSidesReadAndWriteAtOnceAmongDatagrams(Ends ends) throws Exception {
        ends.settle(); // Or both would dial, and the link that loses the race would count as a disconnect.
        int size = 1 << 20;
        List<Task> tasks = new ArrayList<>();
        for (RdsNode user : List.of(ends.near, ends.far)) {
            RdsSocket socket = Rig.bind(user);
            RdsSocket owner = Rig.bind(user == ends.near ? ends.far : ends.near);
            RemoteBuffer remote = socket.remote(
                    owner.localAddress(),
                    Rdma.open(owner, ByteBuffer.allocateDirect(size)).cookie());
            tasks.add(ends.rig.start(() -> {
                ByteBuffer back = ByteBuffer.allocateDirect(size);
                for (int i = 0; i < ends.volume(10); i++) {
                    CompletableFuture<Void> write = remote.writeAsync(0, Rdma.direct(size, i));
                    remote.read(0, back.clear());
                    Await.result(write);
                    Rdma.assertBytes(back, ByteBuffer.wrap(Traffic.random(size, i)));
                }
            }));
        }
        tasks.add(ends.rig.start(() -> Traffic.send(ends.sender, ends.to, 0, ends.volume(2000))));
        Traffic.expect(ends.receiver, 0, ends.volume(2000));
        for (Task task : tasks) {
            task.join();
        }
        ends.assertUnharmed();
    }
}
