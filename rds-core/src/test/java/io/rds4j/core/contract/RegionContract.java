package io.rds4j.core.contract;

import static io.rds4j.RegionOption.ATOMIC;
import static io.rds4j.RegionOption.READ;
import static io.rds4j.RegionOption.USE_ONCE;
import static io.rds4j.RegionOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.ControlMessage.RdmaMap;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.ControlMessage.ReceiveLatency;
import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.Errno;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RemoteBuffer;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Making, offering and ending regions. The receiver owns them and the sender uses them. */
interface RegionContract {
    @Test
    default void aMapSendsTheCookieOfANewRegion(Ends ends) throws Exception {
        ByteBuffer memory = Rdma.direct(100, 1);
        OutgoingMessage offer = new OutgoingMessage(Traffic.text("here")).to(ends.sender.localAddress());
        ends.receiver.sendmsg(offer.with(new RdmaMap(memory.position(10), READ)));

        Datagram datagram = ends.sender.receive();
        assertThat(datagram.cookie()).contains(offer.region().cookie());
        ByteBuffer copy = ByteBuffer.allocate(90);
        ends.sender.remote(datagram.source(), datagram.cookie().orElseThrow()).read(0, copy);
        Rdma.assertBytes(copy, memory.slice());
        Rdma.assertBytes(offer.region().buffer(), copy);
        assertThat(memory.position()).isEqualTo(10);
    }

    @Test
    default void aDestComesWithTheOtherControlMessages(Ends ends) throws Exception {
        RdmaCookie cookie =
                ends.sender.getRegionFor(ends.to, Rdma.direct(8, 1), READ).cookie();
        ends.receiver.setTimestamps(true);
        ends.receiver.setLatencyTracing(true);
        long before = System.nanoTime();
        Rdma.send(ends.sender, ends.to, "one", new RdmaDest(cookie));
        ends.deliver("two");
        long queued = System.nanoTime();

        IncomingMessage message = new IncomingMessage(ByteBuffer.allocate(3));
        long taking = System.nanoTime();
        ends.receiver.recvmsg(message);
        assertThat(Traffic.writtenText(message.buffers()[0])).isEqualTo("one");
        assertThat(message.controls())
                .hasSize(3)
                .contains(new RdmaDest(cookie))
                .hasAtLeastOneElementOfType(ControlMessage.Timestamp.class);
        ReceiveLatency latency = (ReceiveLatency) message.controls().get(2);
        assertThat(latency.toQueue()).isPositive();
        assertThat(latency.inQueue().toNanos()).isBetween(taking - queued, System.nanoTime() - before);
        assertThat(ends.receiver.receive().cookie()).isEmpty();
    }

    @Test
    default void aMapThatIsNotQueuedLeavesNoRegion(Ends ends) throws Exception {
        ends.congest();
        ByteBuffer memory = Rdma.direct(8, 1);
        OutgoingMessage offer =
                new OutgoingMessage().to(ends.to).timeout(Duration.ZERO).with(new RdmaMap(memory, READ));
        assertThat(ends.sender.sendmsg(offer)).isEqualTo(SendStatus.CONGESTED);
        assertThatThrownBy(offer::region).isInstanceOf(IllegalStateException.class);
    }

    @Test
    default void aRegionEndsByCloseByFreeOrWithItsSocket(Ends ends) throws Exception {
        RdsSocket owner = Rig.bind(ends.far);
        List<Region> regions = List.of(
                Rdma.open(owner, Rdma.direct(8, 1)),
                Rdma.open(owner, Rdma.direct(8, 1)),
                Rdma.open(owner, Rdma.direct(8, 1)));
        List<Task.Work> endings = List.of(
                regions.get(0)::close, () -> owner.freeRegion(regions.get(1).cookie()), owner::close);
        for (int i = 0; i < regions.size(); i++) {
            RemoteBuffer remote = ends.sender.remote(ends.to, regions.get(i).cookie());
            remote.read(0, ByteBuffer.allocate(8));
            endings.get(i).run();
            assertThat(regions.get(i).isOpen()).isFalse();
            Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> remote.write(0, ByteBuffer.allocate(8)));
            Rdma.assertBytes(regions.get(i).buffer(), Rdma.direct(8, 1));
            ends.settle();
        }
    }

    @Test
    default void noByteChangesOrLeaksOnceACloseHasReturned(Ends ends) throws Exception {
        int size = 1 << 20;
        for (int round = 0; round < ends.volume(20); round++) {
            ByteBuffer memory = ByteBuffer.allocateDirect(size);
            Region region = Rdma.open(ends.receiver, memory);
            RemoteBuffer remote = ends.sender.remote(ends.to, region.cookie());
            boolean reading = round % 2 == 0;
            ByteBuffer local = ByteBuffer.allocateDirect(size);
            CountDownLatch working = new CountDownLatch(1);
            Task user = ends.rig.start(() -> assertThatThrownBy(() -> {
                        while (true) {
                            if (reading) {
                                remote.read(0, local.clear());
                            } else {
                                remote.write(0, local.clear());
                            }
                            working.countDown();
                        }
                    })
                    .isInstanceOf(RdmaException.class));
            working.await();
            region.close();
            memory.put(0, Traffic.random(size, round));
            user.join();
            ends.settle();
            Rdma.assertBytes(memory, Rdma.direct(size, round));
            Rdma.assertBytes(local, ByteBuffer.allocate(size));
        }
    }

    @Test
    default void aUseOnceRegionIsGoneWhenItsDatagramComes(Ends ends) throws Exception {
        Region region = ends.receiver.getRegion(Rdma.direct(1 << 20, 1), READ, USE_ONCE);
        RemoteBuffer remote = ends.sender.remote(ends.to, region.cookie());
        RdsSocket bystander = Rig.bind(ends.far);
        ByteBuffer copy = ByteBuffer.allocateDirect(1 << 20);
        remote.read(0, ByteBuffer.allocate(1));
        Rdma.send(
                ends.sender,
                bystander.localAddress(),
                "not the owner",
                RdmaArgs.read(region.cookie(), 0, ByteBuffer.allocate(1)));
        bystander.receive();
        assertThat(region.isOpen()).isTrue();

        Rdma.send(ends.sender, ends.to, "done", RdmaArgs.read(region.cookie(), 0, copy));
        assertThat(ends.receiver.receive().text()).isEqualTo("done");
        assertThat(region.isOpen()).isFalse();
        Traffic.drain(ends.sender);
        Rdma.assertBytes(copy, region.buffer());
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> remote.read(0, ByteBuffer.allocate(1)));
    }

    @Test
    default void aRegionKeepsItsMemoryUntilItCloses(Ends ends) throws Exception {
        ByteBuffer memory = Rdma.direct(1 << 20, 1);
        WeakReference<ByteBuffer> watch = new WeakReference<>(memory);
        RdmaCookie cookie = ends.receiver.getRegion(memory, READ).cookie();
        memory = null;
        System.gc();
        ByteBuffer copy = ByteBuffer.allocate(1 << 20);
        ends.sender.remote(ends.to, cookie).read(0, copy);
        Rdma.assertBytes(copy, Rdma.direct(1 << 20, 1));
        assertThat(watch.get()).isNotNull();

        ends.receiver.freeRegion(cookie);
        Await.until("the memory is let go", () -> {
            System.gc();
            return watch.get() == null;
        });
    }

    @Test
    default void mappedFilesServeAtBothEnds(Ends ends, @TempDir Path directory) throws Exception {
        byte[] content = Traffic.random(300_000, 1);
        Path source = Files.write(directory.resolve("source"), content);
        Path target = Files.write(directory.resolve("target"), new byte[content.length]);
        try (FileChannel in = FileChannel.open(source);
                FileChannel out = FileChannel.open(target, StandardOpenOption.READ, StandardOpenOption.WRITE);
                Region offered =
                        ends.receiver.getRegion(in.map(FileChannel.MapMode.READ_ONLY, 0, content.length), READ);
                Region blank = ends.receiver.getRegion(out.map(FileChannel.MapMode.READ_WRITE, 0, 100_000), WRITE)) {
            ends.sender
                    .remote(ends.to, offered.cookie())
                    .read(100_000, out.map(FileChannel.MapMode.READ_WRITE, 100_000, 200_000));
            ends.sender.remote(ends.to, blank.cookie()).write(0, in.map(FileChannel.MapMode.READ_ONLY, 0, 100_000));
        }
        assertThat(Files.mismatch(source, target)).isEqualTo(-1);
    }

    @Test
    default void whatCannotBeARegionIsRefusedWithTheReason(Ends ends) throws Exception {
        RdsSocket socket = ends.receiver;
        ByteBuffer memory = Rdma.direct(8, 1);
        Rdma.assertRefusedWith(Errno.EINVAL, "direct", () -> socket.getRegion(ByteBuffer.allocate(8), READ));
        Rdma.assertRefusedWith(Errno.EINVAL, "at least one of", () -> socket.getRegion(memory, USE_ONCE));
        Rdma.assertRefusedWith(Errno.EINVAL, "read-only", () -> socket.getRegion(memory.asReadOnlyBuffer(), ATOMIC));
        socket.close();
        assertThatThrownBy(() -> socket.getRegion(memory, READ)).isInstanceOf(RdsClosedException.class);
    }

    @Test
    default void noViewOfAMappedFileCanHaveAtomics(Ends ends, @TempDir Path directory) throws Exception {
        Path words = Files.write(directory.resolve("words"), new byte[64]);
        try (FileChannel file = FileChannel.open(words, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, 64);
            for (ByteBuffer view :
                    List.of(mapping, mapping.slice(8, 8), mapping.duplicate().position(56))) {
                Rdma.assertRefusedWith(Errno.EINVAL, "mapped file", () -> ends.sender.getRegion(view, READ, ATOMIC));
                Rdma.assertRefusedWith(
                        Errno.EINVAL,
                        "mapped file",
                        () -> Rdma.send(ends.sender, ends.to, "", new RdmaMap(view, ATOMIC)));
            }
        }
        assertThat(ends.near.statistics().regionMemory()).isZero();
    }

    @Test
    default void onlyItsOwnerOffersOrFreesARegion(Ends ends) throws Exception {
        Region region = Rdma.open(Rig.bind(ends.near), Rdma.direct(8, 1));
        Rdma.assertRefusedWith(Errno.EINVAL, "of this socket", () -> ends.sender.freeRegion(region.cookie()));
        Rdma.assertRefusedWith(
                Errno.EINVAL,
                "of this socket",
                () -> Rdma.send(ends.sender, ends.to, "", new RdmaDest(region.cookie())));
        assertThat(region.isOpen()).isTrue();
        ends.assertUnharmed();
    }

    @Test
    default void anOwnerCountsTheBytesThatItServes(Ends ends) throws Exception {
        int size = (1 << 20) + 1;
        RemoteBuffer remote = ends.sender.remote(
                ends.to, Rdma.open(ends.receiver, Rdma.direct(size, 1)).cookie());

        remote.read(0, ByteBuffer.allocateDirect(size));
        remote.read(5, ByteBuffer.allocate(10));
        remote.write(0, ByteBuffer.allocateDirect(100_000));
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> remote.read(size, ByteBuffer.allocate(1)));
        ends.settle();
        boolean seen = !(ends.hasKernelDevice() && ends.hasAdapter());
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> remote.write(size, ByteBuffer.allocate(1)));

        assertThat(ends.far.statistics().get(Counter.REGION_BYTES_READ)).isEqualTo(seen ? size + 10 : 0);
        assertThat(ends.far.statistics().get(Counter.REGION_BYTES_WRITTEN)).isEqualTo(seen ? 100_000 : 0);
    }

    @Test
    default void aRegionAndATransferMayBeEmpty(Ends ends) throws Exception {
        OutgoingMessage offer = new OutgoingMessage().to(ends.sender.localAddress());
        ends.receiver.sendmsg(offer.with(new RdmaMap(ByteBuffer.allocateDirect(0), READ, WRITE)));
        RdmaCookie mapped = ends.sender.receive().cookie().orElseThrow();
        Region spent = Rdma.open(ends.receiver, Rdma.direct(8, 1).position(8));
        Region full = Rdma.open(ends.receiver, Rdma.direct(8, 1));

        for (RdmaCookie cookie : List.of(mapped, spent.cookie(), full.cookie())) {
            RemoteBuffer remote = ends.sender.remote(ends.to, cookie);
            remote.read(0, ByteBuffer.allocate(0));
            remote.write(0, ByteBuffer.allocateDirect(0));
            assertThat(Rdma.outcome(remote.readAsync(0, ByteBuffer.allocateDirect(0))))
                    .isEqualTo(RdmaOutcome.SUCCESS);
            assertThat(Rdma.outcome(remote.writeAsync(0, ByteBuffer.allocate(0))))
                    .isEqualTo(RdmaOutcome.SUCCESS);
        }
        ByteBuffer none = ByteBuffer.allocate(0);
        ByteBuffer copy = ByteBuffer.allocate(8);
        Rdma.send(
                ends.sender,
                ends.to,
                "all",
                RdmaArgs.read(full.cookie(), 0, none, copy, none).with(1, RdmaFlag.NOTIFY));
        assertThat(Rdma.notifications(ends.sender, 1)).containsExactly(new RdmaStatus(1, RdmaOutcome.SUCCESS, 0));
        assertThat(ends.receiver.receive().text()).isEqualTo("all");
        Rdma.assertBytes(copy, full.buffer());
        Region once = ends.receiver.getRegion(ByteBuffer.allocateDirect(0), READ, USE_ONCE);
        Rdma.send(ends.sender, ends.to, "none", RdmaArgs.read(once.cookie(), 0, none));
        assertThat(ends.receiver.receive().text()).isEqualTo("none");
        assertThat(once.isOpen()).isFalse();
        ends.assertUnharmed();

        RemoteBuffer empty = ends.sender.remote(ends.to, spent.cookie());
        if (!ends.hasAdapter()) {
            RemoteBuffer stale = ends.sender.remote(ends.to, once.cookie());
            Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> stale.read(0, none));
            Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> empty.write(1, none));
        }
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> empty.read(0, ByteBuffer.allocate(1)));
    }

    /** An adapter ends the link when it refuses an operation, so there a bystander's write may be dropped. */
    @Test
    default void aCloseUnderATransferFailsOnlyThatTransfer(Ends ends) throws Exception {
        int most = ends.hasKernelDevice() ? 2 << 20 : 15 << 20;
        ByteBuffer memory = ByteBuffer.allocateDirect(most);
        ByteBuffer local = ByteBuffer.allocateDirect(most);
        ByteBuffer zeros = ByteBuffer.allocateDirect(most);
        ByteBuffer later = Rdma.direct(most, 1);
        ByteBuffer steady = Rdma.direct(100_000, 2);
        RemoteBuffer bystander = Rig.bind(ends.near)
                .remote(ends.to, Rdma.open(ends.receiver, steady).cookie());
        ends.settle();
        boolean linkHolds = !ends.hasAdapter();

        for (int round = 0; round < 8; round++) {
            boolean reading = round % 2 == 0;
            boolean midway = round % 4 < 2 && !ends.hasKernelDevice();
            int size = round < 4 ? most : 1 << 20;
            Counter served = reading ? Counter.REGION_BYTES_READ : Counter.REGION_BYTES_WRITTEN;
            long before = ends.far.statistics().get(served);
            Region region =
                    Rdma.open(ends.receiver, memory.put(0, zeros, 0, size).slice(0, size));
            RemoteBuffer remote = Rig.bind(ends.near).remote(ends.to, region.cookie());
            List<CompletableFuture<Void>> transfers = new ArrayList<>();
            Task user = ends.rig.start(() -> {
                for (int i = 0; i < 4; i++) {
                    transfers.add(
                            reading
                                    ? remote.readAsync(0, local.slice(0, size))
                                    : remote.writeAsync(0, zeros.slice(0, size)));
                }
            });
            Await.until("bytes move", () -> !midway || ends.far.statistics().get(served) > before);

            region.close();
            memory.put(0, later, 0, size);
            ByteBuffer copy = ByteBuffer.allocateDirect(steady.capacity());
            CompletableFuture<Void> read = bystander.readAsync(0, copy);
            CompletableFuture<Void> write = bystander.writeAsync(0, Rdma.direct(steady.capacity(), 2));
            Traffic.send(ends.sender, ends.to, 0, 20);
            user.join();

            for (CompletableFuture<Void> transfer : transfers) {
                assertThat(Rdma.outcome(transfer))
                        .isIn(
                                RdmaOutcome.SUCCESS,
                                RdmaOutcome.REMOTE_ERROR,
                                linkHolds || reading ? RdmaOutcome.SUCCESS : RdmaOutcome.DROPPED);
            }
            assertThat(Rdma.outcome(read)).isEqualTo(RdmaOutcome.SUCCESS);
            assertThat(Rdma.outcome(write))
                    .isIn(RdmaOutcome.SUCCESS, linkHolds ? RdmaOutcome.SUCCESS : RdmaOutcome.DROPPED);
            Traffic.expect(ends.receiver, 0, 20);
            Rdma.assertBytes(copy, steady);
            Rdma.assertBytes(memory.slice(0, size), later.slice(0, size));
            Rdma.assertBytes(local, zeros);
        }
        if (linkHolds) {
            ends.assertUnharmed();
        }
    }
}
