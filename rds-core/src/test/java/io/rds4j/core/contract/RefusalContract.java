package io.rds4j.core.contract;

import static io.rds4j.RegionOption.ATOMIC;
import static io.rds4j.RegionOption.READ;
import static io.rds4j.RegionOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ControlMessage;
import io.rds4j.ControlMessage.CompareAndSwap;
import io.rds4j.ControlMessage.FetchAndAdd;
import io.rds4j.ControlMessage.Operation;
import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.ControlMessage.RdmaMap;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.ControlMessage.Receipt;
import io.rds4j.ControlMessage.ReceiptRequest;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Operations that the peer or the socket refuses. */
interface RefusalContract {
    /** Eight bytes of each kind of access. */
    enum Access {
        READING(READ),
        WRITING(WRITE),
        ADDING(ATOMIC),
        MASKED_SWAPPING(ATOMIC);

        final RegionOption right;

        Access(RegionOption right) {
            this.right = right;
        }

        Operation at(RdmaCookie cookie, long offset, ByteBuffer local) {
            return switch (this) {
                case READING -> RdmaArgs.read(cookie, offset, local);
                case WRITING -> RdmaArgs.write(cookie, offset, local);
                case ADDING -> FetchAndAdd.of(cookie, offset, 1);
                case MASKED_SWAPPING -> CompareAndSwap.of(cookie, offset, 0, -1).masked(0, 0xFF);
            };
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"READING", "WRITING"})
    default void aBadCookieRangeOrRightFailsATransferAndItsDatagram(Access access, Ends ends) throws Exception {
        assertBadOnesFail(access, ends);
    }

    @ParameterizedTest
    @EnumSource(names = {"ADDING", "MASKED_SWAPPING"})
    @Tag("atomics")
    default void aBadCookieRangeOrRightFailsAnAtomicAndItsDatagram(Access access, Ends ends) throws Exception {
        assertBadOnesFail(access, ends);
    }

    /** A device may give the next region the key of the one that was just closed. */
    @ParameterizedTest
    @ValueSource(ints = {8, 1 << 20})
    default void aStaleCookieNeverNamesALaterRegion(int size, Ends ends) throws Exception {
        ByteBuffer memory = Rdma.direct(size, 1);
        Region first = Rdma.open(ends.receiver, memory);
        RemoteBuffer stale = ends.sender.remote(ends.to, first.cookie());
        first.close();
        for (int i = 0; i < 3; i++) {
            try (Region later = Rdma.open(ends.receiver, memory)) {
                assertThat(later.cookie()).isNotEqualTo(first.cookie());
                Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> stale.write(0, ByteBuffer.allocate(8)));
                ends.settle();
            }
        }
        Rdma.assertBytes(memory, Rdma.direct(size, 1));
    }

    private static void assertBadOnesFail(Access access, Ends ends) throws Exception {
        ByteBuffer guarded = Rdma.direct(3 * 64, 1);
        ByteBuffer memory = guarded.slice(64, 64);
        RdmaCookie good = Rdma.open(ends.receiver, memory).cookie();
        Region stale = Rdma.open(ends.receiver, memory);
        stale.close();
        Set<RegionOption> others = EnumSet.of(READ, WRITE, ATOMIC);
        others.remove(access.right);
        RdmaCookie unentitled = ends.receiver
                .getRegion(memory, others.toArray(RegionOption[]::new))
                .cookie();
        ByteBuffer local = Rdma.direct(8, 2);

        for (Operation bad : List.of(
                access.at(stale.cookie(), 0, local.duplicate()),
                access.at(new RdmaCookie(good.value() ^ 0x5A5A_5A5AL), 0, local.duplicate()),
                access.at(new RdmaCookie(good.value() - (8L << 32)), 0, local.duplicate()),
                access.at(good, 64, local.duplicate()),
                access.at(good, 1L << 32, local.duplicate()),
                access.at(good, Long.MAX_VALUE - 7, local.duplicate()),
                access.at(unentitled, 0, local.duplicate()))) {
            Rdma.send(ends.sender, ends.to, "never", bad, new ReceiptRequest(9));
            assertThat(Rdma.notifications(ends.sender, 2))
                    .as("%s", bad)
                    .containsExactlyInAnyOrder(
                            new RdmaStatus(0, RdmaOutcome.REMOTE_ERROR, 0), new Receipt(9, Delivery.OPERATION_FAILED));
            ends.settle();
        }
        Rdma.assertBytes(guarded, Rdma.direct(3 * 64, 1));
        Rdma.assertBytes(local, Rdma.direct(8, 2));
        assertThat(ends.near.statistics().get(Counter.RDMA_FAILED)).isEqualTo(7);
    }

    @Test
    default void aLongTransferStopsAtTheEndOfItsRegion(Ends ends) throws Exception {
        int size = 3 << 20;
        ByteBuffer guarded = Rdma.direct(size + 64, 1);
        RemoteBuffer remote = ends.sender.remote(
                ends.to, Rdma.open(ends.receiver, guarded.slice(0, size)).cookie());
        ByteBuffer local = ByteBuffer.allocateDirect(size + 1);
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> remote.write(0, local));
        ends.settle();
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> remote.read(0, local.clear()));
        assertThat(local.get(size)).isZero();
        Rdma.assertBytes(guarded.slice(size, 64), Rdma.direct(size + 64, 1).slice(size, 64));
    }

    @Test
    default void aGatheredWriteThatOverrunsItsRegionFailsBesideAnExactStream(Ends ends) throws Exception {
        int size = 4096;
        ByteBuffer guarded = Rdma.direct(5 * size, 1);
        RdmaCookie cookie = Rdma.open(ends.receiver, guarded.slice(size, size)).cookie();
        ByteBuffer[] pieces = new ByteBuffer[4];
        Arrays.setAll(pieces, i -> Rdma.direct(size, 2 + i));
        RdsSocket careless = Rig.bind(ends.near);
        int half = ends.volume(500);
        ends.settle();

        Traffic.send(ends.sender, ends.to, 0, half);
        Rdma.send(careless, ends.to, "never", RdmaArgs.write(cookie, 0, pieces));
        Traffic.send(ends.sender, ends.to, half, 2 * half);

        Traffic.expect(ends.receiver, 0, 2 * half);
        assertThat(Rdma.notifications(careless, 1)).containsExactly(new RdmaStatus(0, RdmaOutcome.REMOTE_ERROR, 0));
        ends.settle();
        Rdma.assertBytes(Rdma.direct(5 * size, 1).put(size, guarded, size, size), guarded);
    }

    /** Cut to 31 or 32 bits, or added to the region's address or a length, each of these would land inside it. */
    @Test
    @Tag("atomics")
    default void noOffsetOrLengthWrapsIntoARegion(Ends ends) throws Exception {
        ByteBuffer memory = Rdma.direct(64, 1);
        RdmaCookie cookie = Rdma.open(ends.receiver, memory).cookie();
        List<Operation> wild = new ArrayList<>();
        for (long edge : new long[] {1L << 31, 1L << 32, Long.MIN_VALUE}) {
            wild.add(RdmaArgs.write(cookie, edge - 8, ByteBuffer.allocate(16)));
            wild.add(RdmaArgs.read(cookie, edge - 1, ByteBuffer.allocate(2)));
            if (edge > 0) {
                wild.add(FetchAndAdd.of(cookie, edge + 8, 1));
            }
        }
        ByteBuffer piece = ByteBuffer.allocate(8 << 20);
        for (int pieces : new int[] {256, 512}) {
            ByteBuffer[] list = new ByteBuffer[pieces + 1];
            Arrays.setAll(list, i -> piece.slice(0, i < pieces ? piece.capacity() : 8));
            wild.add(RdmaArgs.read(cookie, 0, list));
        }

        for (Operation operation : wild) {
            Rdma.send(ends.sender, ends.to, "never", operation);
            assertThat(Rdma.notifications(ends.sender, 1))
                    .as("at offset %d", operation.offset())
                    .containsExactly(new RdmaStatus(0, RdmaOutcome.REMOTE_ERROR, 0));
            ends.settle();
        }

        Rdma.assertBytes(memory, Rdma.direct(64, 1));
        assertThat(piece.getLong(0)).isZero();
    }

    @Test
    @Tag("atomics")
    default void anAtomicDoesNotFollowAFailedTransfer(Ends ends) throws Exception {
        ByteBuffer word = Rdma.direct(8, 1);
        RdmaCookie cookie = Rdma.open(ends.receiver, word).cookie();
        Rdma.send(
                ends.sender,
                ends.to,
                "never",
                RdmaArgs.write(cookie, 1, ByteBuffer.allocate(8)).with(1),
                FetchAndAdd.of(cookie, 0, 1).with(2));
        assertThat(Rdma.notifications(ends.sender, 2))
                .containsExactly(
                        new RdmaStatus(1, RdmaOutcome.REMOTE_ERROR, 0), new RdmaStatus(2, RdmaOutcome.CANCELLED, 0));
        ends.settle();
        Rdma.assertBytes(word, Rdma.direct(8, 1));
    }

    @Test
    default void othersDatagramsArriveExactlyAroundFailures(Ends ends) throws Exception {
        RdsSocket careless = Rig.bind(ends.near);
        RdmaCookie cookie = Rdma.open(ends.receiver, Rdma.direct(8, 1)).cookie();
        int rounds = ends.volume(20);
        Task sending = ends.rig.start(() -> {
            for (int i = 0; i < rounds; i++) {
                Traffic.send(ends.sender, ends.to, 50 * i, 50 * i + 50);
                Rdma.send(careless, ends.to, "never", Access.values()[i % 4].at(cookie, 8, ByteBuffer.allocate(8)));
            }
        });
        Traffic.expect(ends.receiver, 0, 50 * rounds);
        sending.join();
        assertThat(Rdma.notifications(careless, rounds))
                .extracting(status -> ((RdmaStatus) status).outcome())
                .contains(RdmaOutcome.REMOTE_ERROR)
                .isSubsetOf(RdmaOutcome.REMOTE_ERROR, RdmaOutcome.DROPPED);
        ends.settle();
        assertThat(careless.drain(Await.TIMEOUT).failed()).isEqualTo(rounds);
    }

    @Test
    default void endlessBadOperationsDoNotStarveDatagrams(Ends ends) throws Exception {
        RdsSocket careless = Rig.bind(ends.near);
        RemoteBuffer stale = careless.remote(ends.to, new RdmaCookie(0x5A5A_5A5AL));
        Task failing = ends.rig.start(() -> assertThatThrownBy(() -> {
                    while (true) {
                        stale.writeAsync(0, ByteBuffer.allocate(8)).isDone();
                    }
                })
                .isInstanceOf(RdsClosedException.class));
        Await.until("operations fail", () -> careless.sendSummary().failedOperations() > 0);
        Traffic.send(ends.sender, ends.to, 0, 100);
        Traffic.expect(ends.receiver, 0, 100);
        careless.close(Duration.ZERO);
        failing.join();
    }

    @Test
    default void aMalformedMessageIsRefusedBeforeAnythingIsSent(Ends ends) throws Exception {
        RdmaCookie own = Rdma.open(ends.sender, Rdma.direct(16, 1)).cookie();
        ByteBuffer local = ByteBuffer.allocate(8);
        RdmaArgs read = RdmaArgs.read(own, 0, local);
        FetchAndAdd add = FetchAndAdd.of(own, 0, 1);
        RdmaMap map = new RdmaMap(Rdma.direct(8, 1), READ);

        refuse(ends, Errno.EINVAL, "both offer", read, map);
        refuse(ends, Errno.EINVAL, "both offer", new RdmaDest(own), add);
        refuse(ends, Errno.EINVAL, "only one RdmaMap", map, new RdmaDest(own));
        refuse(ends, Errno.EINVAL, "only one RdmaArgs", read, read);
        refuse(ends, Errno.EINVAL, "one atomic", add, CompareAndSwap.of(own, 0, 1, 2));
        refuse(ends, Errno.EINVAL, "no receipt", add.with(1, RdmaFlag.SILENT), new ReceiptRequest(1));
        refuse(ends, Errno.EFAULT, "multiple of 8", read, FetchAndAdd.of(own, 4, 1));
        refuse(ends, Errno.EINVAL, "negative", RdmaArgs.read(own, -1, local));
        refuse(ends, Errno.EINVAL, "needs a buffer", RdmaArgs.read(own, 0));
        refuse(ends, Errno.EINVAL, "read-only", RdmaArgs.read(own, 0, local.asReadOnlyBuffer()));
        refuse(
                ends,
                Errno.EMSGSIZE,
                "1024",
                RdmaArgs.write(own, 0, Collections.nCopies(1025, local).toArray(ByteBuffer[]::new)));

        assertThat(local.position()).isZero();
        Traffic.expectNothing(ends.sender);
        ends.assertUnharmed();
    }

    private static void refuse(Ends ends, Errno errno, String words, ControlMessage.Outgoing... controls) {
        Rdma.assertRefusedWith(errno, words, () -> Rdma.send(ends.sender, ends.to, "", controls));
    }
}
