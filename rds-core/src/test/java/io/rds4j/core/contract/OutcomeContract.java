package io.rds4j.core.contract;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.FetchAndAdd;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.DoubleClose;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Operations when links break and peers are away. */
interface OutcomeContract {
    @Test
    @Tag("atomics")
    default void fourNodesCountToFourHundredThousandWhileLinksBreak(Ends ends) throws Exception {
        int each = ends.volume(100_000);
        ByteBuffer counter = Rdma.direct(8, 1).putLong(0, 0);
        RdmaCookie cookie = Rdma.open(ends.receiver, counter).cookie();
        Set<Long> returned = ConcurrentHashMap.newKeySet();
        AtomicLong successes = new AtomicLong();
        AtomicLong dropped = new AtomicLong();
        List<Task> adders = new ArrayList<>();
        for (int n = 0; n < 4; n++) {
            RdsNode node = ends.anotherNode();
            RemoteBuffer remote = Rig.bind(node).remote(ends.to, cookie);
            adders.add(ends.rig.start(() -> {
                List<CompletableFuture<Long>> futures = new ArrayList<>();
                for (int i = 1; i <= each; i++) {
                    futures.add(remote.fetchAndAddAsync(0, 1));
                    if (i % (each / 5) == each / 10) {
                        (i / (each / 5) % 2 == 0 ? node : ends.far).resetConnections();
                    }
                }
                for (CompletableFuture<Long> future : futures) {
                    RdmaOutcome outcome = Rdma.outcome(future);
                    if (outcome == RdmaOutcome.SUCCESS) {
                        successes.incrementAndGet();
                        returned.add(future.join());
                    } else {
                        assertThat(outcome).isEqualTo(RdmaOutcome.DROPPED);
                        dropped.incrementAndGet();
                    }
                }
            }));
        }
        for (Task adder : adders) {
            adder.join();
        }
        assertThat(returned.size()).as("distinct values").isEqualTo(successes.get());
        assertThat(counter.getLong(0)).isBetween(successes.get(), successes.get() + dropped.get());
        assertThat(successes.get() + dropped.get()).isEqualTo(4L * each);
        assertThat(dropped.get()).isPositive();
    }

    @Test
    default void aDatagramNeverComesWithoutItsWriteOrAgainstItsReceipt(Ends ends) throws Exception {
        int count = ends.volume(2000);
        int size = 2000;
        ByteBuffer memory = ByteBuffer.allocateDirect(count * size);
        RdmaCookie cookie = Rdma.open(ends.receiver, memory).cookie();
        ends.settle();
        for (int i = 0; i < count; i++) {
            RdmaArgs write = RdmaArgs.write(cookie, (long) i * size, ByteBuffer.wrap(Traffic.random(size, i)));
            Rdma.send(
                    ends.sender,
                    ends.to,
                    "" + i,
                    i % 7 == 0 ? write.with(i, RdmaFlag.NOTIFY, RdmaFlag.FENCE) : write.with(i, RdmaFlag.NOTIFY),
                    new ReceiptRequest(i));
            if (i % (count / 10) == 5) {

                (i / (count / 10) % 2 == 0 ? ends.near : ends.far).resetConnections();
                Await.until(
                        "the link is back",
                        () -> ends.near.peers().get(0).transport().isPresent());
            }
        }
        Map<Long, RdmaOutcome> outcomes = new HashMap<>();
        Map<Long, Delivery> receipts = new HashMap<>();
        for (ControlMessage.Incoming note : Rdma.notifications(ends.sender, 2 * count)) {
            assertThat(
                            note instanceof RdmaStatus status
                                    ? outcomes.put(status.token(), status.outcome())
                                    : receipts.put(((Receipt) note).token(), ((Receipt) note).outcome()))
                    .isNull();
        }
        ends.sender.send(Traffic.text("" + count), ends.to);
        List<Long> arrived = new ArrayList<>();
        for (int i = nextNumber(ends); i != count; i = nextNumber(ends)) {
            Rdma.assertBytes(memory.slice(i * size, size), ByteBuffer.wrap(Traffic.random(size, i)));
            assertThat(receipts.get((long) i)).isIn(Delivery.DELIVERED, Delivery.UNKNOWN);
            arrived.add((long) i);
        }
        assertThat(arrived).isSorted().doesNotHaveDuplicates();
        outcomes.forEach((i, outcome) -> {
            assertThat(outcome).isIn(RdmaOutcome.SUCCESS, RdmaOutcome.DROPPED);
            if (outcome == RdmaOutcome.SUCCESS || receipts.get(i) == Delivery.DELIVERED) {
                assertThat(receipts.get(i)).isEqualTo(Delivery.DELIVERED);
                assertThat(Collections.binarySearch(arrived, i)).isNotNegative();
            }
        });
    }

    private static int nextNumber(Ends ends) throws Exception {
        return Integer.parseInt(ends.receiver.receive().text());
    }

    @Test
    @Tag("atomics")
    default void operationsWaitForALatePeerWithinTheirLimit(Ends ends) throws Exception {
        RdsNode late = ends.rig.build(ends.newNode());
        RdsSocket owner = Rig.bind(late);
        ByteBuffer word = Rdma.direct(8, 1).putLong(0, 0);
        OutgoingMessage add = new OutgoingMessage()
                .to(owner.localAddress())
                .timeout(Duration.ZERO)
                .with(FetchAndAdd.of(Rdma.open(owner, word).cookie(), 0, 1).with(0, RdmaFlag.SILENT));
        int queued = 0;
        while (ends.sender.sendmsg(add) == SendStatus.QUEUED) {
            queued++;
        }
        assertThat(queued).isEqualTo(RdsSocket.MAX_PENDING_OPERATIONS);
        assertThat(ends.sender.drain(Duration.ZERO).pendingOperations()).isEqualTo(queued);
        late.start();
        Traffic.drain(ends.sender);
        assertThat(word.getLong(0)).isEqualTo(queued);
    }

    @Test
    @Tag("atomics")
    default void anOperationThatIsGivenUpNeverHappens(Ends ends) throws Exception {
        RdsNode late = ends.rig.build(ends.newNode());
        RdsSocket owner = Rig.bind(late);
        ByteBuffer word = Rdma.direct(8, 1).putLong(0, 0);
        RdmaCookie cookie = Rdma.open(owner, word).cookie();
        RdsSocket closing = Rig.bind(ends.near);
        RemoteBuffer remote = ends.sender.remote(owner.localAddress(), cookie);

        Rdma.send(
                ends.sender,
                owner.localAddress(),
                "never",
                FetchAndAdd.of(cookie, 0, 1).with(7),
                new ReceiptRequest(8));
        CompletableFuture<Long> closed =
                closing.remote(owner.localAddress(), cookie).fetchAndAddAsync(0, 1);
        assertThat(ends.sender.cancelSentTo(owner.localAddress())).isOne();
        assertThat(Rdma.notifications(ends.sender, 2))
                .containsExactly(new Receipt(8, Delivery.CANCELLED), new RdmaStatus(7, RdmaOutcome.CANCELLED, 0));
        assertThat(closing.close(Duration.ZERO)).isOne();
        assertThat(Rdma.outcome(closed)).isEqualTo(RdmaOutcome.CANCELLED);
        Task interrupted = ends.rig.blocked(() -> assertThatThrownBy(() -> remote.fetchAndAdd(0, 1))
                .isInstanceOf(RdsInterruptedException.class)
                .hasMessageContaining("never began"));
        interrupted.interrupt();
        interrupted.join();
        ends.sender.setSendTimeout(Await.BRIEFLY);
        assertThatThrownBy(() -> remote.fetchAndAdd(0, 1))
                .isInstanceOf(RdsTimeoutException.class)
                .hasMessageContaining("never began");

        late.start();
        ends.sender.setSendTimeout(Await.TIMEOUT);
        assertThat(remote.fetchAndAdd(0, 1)).isZero();
        Traffic.pass(ends.sender, owner.localAddress(), owner);
    }

    @Test
    @Tag("atomics")
    default void closingSocketsAndRegionsTwiceEndsEachOperationOnce(Ends ends) throws Exception {
        DoubleClose.run(ends.near, ends.far, ends.volume(30));
    }

    @Test
    default void closingANodeEndsEveryOperation(Ends ends) throws Exception {
        RemoteBuffer remote = ends.sender.remote(
                ends.to,
                Rdma.open(ends.receiver, ByteBuffer.allocateDirect(1 << 20)).cookie());
        ends.settle();
        ByteBuffer local = ByteBuffer.allocateDirect(1 << 20);
        List<CompletableFuture<Void>> reads = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            reads.add(remote.readAsync(0, local.duplicate()));
        }
        ends.near.close(Duration.ZERO);
        for (CompletableFuture<Void> read : reads) {
            assertThat(Rdma.outcome(read)).isIn(RdmaOutcome.SUCCESS, RdmaOutcome.DROPPED, RdmaOutcome.CANCELLED);
        }
        assertThat(ends.sender.sendSummary().pendingOperations()).isZero();
    }

    @Test
    default void readsOutliveBrokenLinks(Ends ends) throws Exception {
        int size = 200_000;
        int count = 20;
        ByteBuffer memory = Rdma.direct(size * count, 1);
        RemoteBuffer remote =
                ends.sender.remote(ends.to, Rdma.open(ends.receiver, memory).cookie());
        ends.settle();
        AtomicBoolean done = new AtomicBoolean();
        Task blocking = ends.rig.start(() -> {
            while (!done.get()) {
                ByteBuffer copy = ByteBuffer.allocate(size + 9).position(4).limit(size + 4);
                remote.read(1, copy);
                assertThat(copy.position()).isEqualTo(size + 4);
                Rdma.assertBytes(copy.slice(4, size), memory.slice(1, size));
            }
        });

        for (RdsNode breaker : List.of(ends.near, ends.far, ends.near)) {
            ByteBuffer copy = ByteBuffer.allocateDirect(size * count);
            List<CompletableFuture<Void>> reads = new ArrayList<>();
            for (int i = 0; i < count; i++) {
                reads.add(remote.readAsync((long) i * size, copy.slice(i * size, size)));
            }
            breaker.resetConnections();
            for (CompletableFuture<Void> read : reads) {
                assertThat(Rdma.outcome(read)).isEqualTo(RdmaOutcome.SUCCESS);
            }
            Rdma.assertBytes(copy, memory);
            ends.settle();
        }
        done.set(true);
        blocking.join();

        assertThat(ends.near.statistics().get(Counter.DISCONNECTS)).isPositive();
        assertThat(ends.sender.sendSummary().failedOperations()).isZero();
    }

    @Test
    @Tag("atomics")
    default void anOperationThatWaitsPastItsOwnDeadlineNeverHappens(Ends ends) throws Exception {
        RdsNode late = ends.rig.build(ends.newNode());
        RdsSocket owner = Rig.bind(late);
        ByteBuffer word = Rdma.direct(8, 1).putLong(0, 0);
        RemoteBuffer remote =
                ends.sender.remote(owner.localAddress(), Rdma.open(owner, word).cookie());
        RemoteBuffer hasty = remote.withTimeout(Await.BRIEFLY);
        ByteBuffer buffer = Rdma.direct(8, 2);
        ends.sender.setSendTimeout(Duration.ZERO);
        CompletableFuture<Long> patient = remote.fetchAndAddAsync(0, 0);
        ends.sender.setSendTimeout(null);

        assertThatThrownBy(() -> hasty.write(0, buffer)).isInstanceOf(RdsTimeoutException.class);
        for (Callable<CompletableFuture<?>> call : RemoteBufferContract.everyAsyncCall(hasty, 0, buffer)) {
            assertThat(Rdma.failure(call.call()))
                    .isInstanceOf(RdsTimeoutException.class)
                    .hasMessageContaining("never began");
            assertThat(buffer.position()).isZero();
        }

        late.start();
        assertThat(Await.result(patient)).isZero();
        assertThat(remote.fetchAndAdd(0, 0)).isZero();
    }

    @Test
    default void aReadThatEndsAtItsDeadlineLeavesItsBufferAlone(Ends ends) throws Exception {
        int size = 4 << 20;
        RemoteBuffer remote = ends.sender.remote(
                ends.to, Rdma.open(ends.receiver, Rdma.direct(size, 1)).cookie());
        ByteBuffer buffer = ByteBuffer.allocateDirect(size);
        ByteBuffer reused = Rdma.direct(size, 2);
        ends.settle();

        Throwable failure =
                Rdma.failure(remote.withTimeout(Duration.ofMillis(1)).readAsync(0, buffer));
        assertThat(failure == null || failure instanceof RdsTimeoutException)
                .as("%s", failure)
                .isTrue();
        assertThat(buffer.position()).isEqualTo(failure == null ? size : 0);
        buffer.put(0, reused, 0, size);
        remote.read(0, ByteBuffer.allocate(1));

        Rdma.assertBytes(buffer, reused);
    }

    /** Repeating such a read would break one link after another. */
    @Test
    default void aReadOfOrIntoAFileThatHasShrunkFails(Ends ends, @TempDir Path directory) throws Exception {
        int size = 100_000;
        ByteBuffer gone;
        try (FileChannel file = FileChannel.open(
                directory.resolve("file"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            gone = file.map(FileChannel.MapMode.READ_WRITE, 0, size);
            file.truncate(0);
        }
        RemoteBuffer sound = ends.sender.remote(
                ends.to, Rdma.open(ends.receiver, Rdma.direct(size, 1)).cookie());
        if (!ends.hasKernelDevice()) { // It refuses to make such a region.
            RemoteBuffer shrunk = ends.sender.remote(
                    ends.to, ends.receiver.getRegion(gone, RegionOption.READ).cookie());
            Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> shrunk.read(0, ByteBuffer.allocate(100)));
            Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> shrunk.read(0, ByteBuffer.allocate(size)));
        }

        assertThatThrownBy(() -> sound.read(0, gone)).isInstanceOf(RdmaException.class);

        ends.settle();
    }
}
