package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.ring.BlockPool;
import io.rds4j.ib.transport.ring.CallCounts;
import io.rds4j.ib.transport.ring.ReceiveRing;
import io.rds4j.ib.transport.ring.SendRing;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CompletionStatus;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReceivingTest extends TransportFixture {
    @Test
    void aFloodArrivesExactlyAndGrowsTheRingToItsLimit() throws IOException {
        Peer peer = connect();
        assertThat(peer.wire().postedReceives()).isEqualTo(16);
        Random random = new Random(1);
        List<ByteBuffer> frames = new ArrayList<>();
        for (int sequence = 1; sequence <= 500; sequence++) {
            frames.add(Frames.sealed(Frames.frame(sequence, random.nextInt(sequence % 2 == 0 ? 100 : 50_000))));
            for (ByteBuffer fragment : Frames.fragments(frames.get(sequence - 1))) {
                if (!peer.wire().arrive(fragment)) {
                    settle();
                    assertThat(peer.wire().arrive(fragment)).isTrue();
                }
            }
        }
        settle();
        assertThat(peer.core().frames).isEqualTo(frames);
        assertThat(transport.blocksInUse()).isEqualTo(SendRing.MIN_BLOCKS + ReceiveRing.MAX_BLOCKS);
    }

    @Test
    void oneFrameAtATimeNeedsNoMoreMemory() throws IOException {
        Peer peer = connect();
        for (int sequence = 1; sequence <= 100; sequence++) {
            assertThat(peer.wire().arrive(Frames.frame(sequence, 64))).isTrue();
            settle();
        }
        assertThat(peer.core().frames).hasSize(100);
        assertThat(transport.blocksInUse()).isEqualTo(IDLE_BLOCKS);
    }

    @Test
    void linksStartDeepOnADeviceThatDoesNotKeepTheDelayAndLeaveBlocksForBusyOnes() throws IOException {
        verbs.keepsRnrDelay = false;
        Peer first = connect();
        assertThat(first.wire().postedReceives()).isEqualTo(ReceiveRing.DEPTH);
        assertThat(first.core().calls).isEmpty();

        int peers = 25;
        for (int i = 1; i < peers; i++) {
            assertThat(connect().wire().postedReceives()).isGreaterThan(32);
        }
        assertThat(transport.blocksInUse()).isLessThan(peers * IDLE_BLOCKS + BlockPool.MAX_BORROWED_BLOCKS / 2);
    }

    @Test
    void deepRingsLeaveMostOfTheUsualLimitOnLockedMemory() throws IOException {
        transport.close();
        verbs.keepsRnrDelay = false;
        verbs.lockableBytes = 8 << 20;
        transport = open(verbs, 0, false);
        loops.start(transport);
        for (int i = 0; i < 30; i++) {
            connect();
        }
        assertThat(verbs.lockableBytes).isGreaterThan(3 << 20);
    }

    @Test
    void slowTrafficShrinksTheRing() throws IOException {
        var domain = verbs.createProtectionDomain();
        BlockPool pool = new BlockPool(domain);
        FakeEndpoint wire = new FakeEndpoint(verbs, REMOTE, 0, null);
        wire.createQueuePair(domain, null, 0, Integer.MAX_VALUE);
        AtomicLong clock = new AtomicLong();
        ReceiveRing ring = new ReceiveRing(wire, pool, new CallCounts(), ReceiveRing.DEPTH, clock::get);
        ring.start();
        for (int i = 0; i < 1000; i++) {
            ring.advance();
            ring.refill();
        }
        assertThat(pool.blocksInUse()).isEqualTo(ReceiveRing.MAX_BLOCKS);
        for (int i = 0; i < 1000; i++) {
            clock.addAndGet(ReceiveRing.SLOW_BLOCK_NANOS / 4);
            ring.caughtUp();
            ring.advance();
            ring.refill();
        }
        assertThat(pool.blocksInUse()).isEqualTo(ReceiveRing.MIN_BLOCKS);
        ring.close();
        assertThat(pool.blocksInUse()).isZero();
        pool.close();
        domain.close();
    }

    @Test
    void notReadingHoldsThePeerBackUntilReadingResumes() throws IOException {
        Peer peer = connect();
        int usualDelay = peer.wire().rnrMicros;
        peer.core().link.setReading(false);
        int sent = 0;
        while (sent < 100 && peer.wire().arrive(Frames.frame(sent + 1, 10))) {
            sent++;
            settle();
        }
        assertThat(sent).isEqualTo(16);
        assertThat(peer.wire().rnrMicros).isGreaterThan(usualDelay);
        peer.core().link.setReading(true);
        settle();
        assertThat(peer.wire().rnrMicros).isEqualTo(usualDelay).isEqualTo(320);
        assertThat(peer.wire().arrive(Frames.frame(17, 10))).isTrue();
        settle();
        assertThat(peer.core().frames).hasSize(17);
    }

    @Test
    void readRemainingWorksFromAnotherLinksHandler() throws IOException {
        Peer old = connect();
        Peer fresh = connect();
        fresh.core().duringFrame = (buffer, at) -> {
            old.wire().arrive(Frames.frame(1, 10));
            old.wire().arrive(Frames.frame(2, 10));
            old.core().link.readRemaining();
            assertThat(old.core().calls).containsExactly("frame", "frame", "end");
            old.core().link.close(false);
        };
        fresh.wire().arrive(Frames.frame(3, 10));
        settle();
        assertThat(fresh.core().frames).containsExactly(Frames.frame(3, 10));
        assertThat(old.wire().closed).isTrue();
    }

    @Test
    void aDisconnectComesAfterTheLastFrames() throws IOException {
        Peer peer = connect();
        peer.wire().raise(CmEndpoint.Handler::onDisconnected);
        peer.wire().arrive(Frames.frame(1, 10));
        settle();
        assertThat(peer.core().calls).containsExactly("frame", "end", "closed");
        assertThat(peer.core().cause).isInstanceOf(EOFException.class);
    }

    @Test
    void aPeerThatDiesIsNoticedWithNoDisconnect() throws IOException {
        Peer peer = connect();
        peer.wire().completions.add(1, CompletionStatus.RETRIES_EXCEEDED, 0);
        settle();
        assertThat(peer.core().calls).containsExactly("closed");
    }

    @Test
    void aFailedCompletionIsReportedOnceWithItsCause() throws IOException {
        Peer peer = connect();
        peer.wire().completions.add(1, CompletionStatus.RETRIES_EXCEEDED, 0);
        peer.wire().completions.add(ReceiveRing.ID, CompletionStatus.FLUSHED, 0);
        peer.wire().raise(CmEndpoint.Handler::onDisconnected);
        settle();
        assertThat(peer.core().calls).containsExactly("closed");
        assertThat(peer.core().cause).hasMessageContaining("stopped answering");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aQueuePairThatMayHaveRefusedAnAccessLetsThePeerDisconnectFirst(boolean eventFirst) throws IOException {
        Peer peer = connect();
        if (eventFirst) {
            provider.open.get(0).raise(AsyncEvent.Type.QUEUE_PAIR_ERROR, verbs, peer.wire());
        }
        peer.wire().completions.add(ReceiveRing.ID, CompletionStatus.FLUSHED, 0);
        settle();
        assertThat(peer.core().calls).containsExactly("closed");
        peer.core().link.close(false);
        assertThat(((IbLink) peer.core().link).mayBeFreed(System.nanoTime() - IbLink.LINGER_NANOS))
                .isFalse();

        peer.wire().raise(CmEndpoint.Handler::onDisconnected);
        settle();

        assertThat(peer.wire().closed).isTrue();
    }

    @Test
    void aMalformedSendEndsOnlyItsOwnLinkAndNothingFollowsIt() throws IOException {
        Peer bad = connect();
        Peer good = connect();
        bad.wire().arrive(Frames.frame(1, 10));
        bad.wire().arrive(ByteBuffer.allocate(20));
        bad.wire().arrive(Frames.frame(2, 10));
        good.wire().arrive(Frames.frame(1, 10));
        settle();
        assertThat(bad.core().calls).containsExactly("frame", "end", "closed");
        assertThat(bad.core().cause).isInstanceOf(ProtocolViolation.class);
        assertThat(good.core().calls).containsExactly("frame", "end");
    }

    @Test
    void theHandlersViolationComesBackAsTheCause() throws IOException {
        Peer peer = connect();
        ProtocolViolation violation = new ProtocolViolation("rule");
        peer.core().duringFrame = (buffer, at) -> {
            throw violation;
        };
        peer.wire().arrive(Frames.frame(1, 10));
        settle();
        assertThat(peer.core().cause).isSameAs(violation);
    }

    @Test
    void aBugInTheHandlerEndsTheLinkInsteadOfSkippingFrames() throws IOException {
        Peer peer = connect();
        peer.core().duringFrame = (buffer, at) -> {
            throw new IllegalStateException("bug");
        };
        peer.wire().arrive(Frames.frame(1, 10));
        peer.wire().arrive(Frames.frame(2, 10));
        settle();
        assertThat(peer.core().cause).hasRootCauseMessage("bug");
        peer.wire().arrive(Frames.frame(3, 10));
        settle();
        assertThat(peer.core().calls).containsExactly("frame", "end", "closed");
    }

    @Test
    void aHandlerThatClosesHearsNothingMoreAndKeepsItsFrame() throws IOException {
        Peer peer = connect();
        peer.core().duringFrame = (buffer, at) -> {
            peer.core().link.close(false);
            assertThat(transport.blocksInUse()).isEqualTo(IDLE_BLOCKS);
        };
        peer.wire().arrive(Frames.frame(1, 10));
        peer.wire().arrive(Frames.frame(2, 10));
        settle();
        assertThat(peer.core().calls).containsExactly("frame");
        assertThat(transport.blocksInUse()).isZero();
    }

    @Test
    void idleLinksAreArmedAndNotPolled() throws IOException {
        Peer idle = connect();
        Peer busy = connect();
        int polls = idle.wire().completions.polls;
        busy.wire().arrive(Frames.frame(1, 10));
        settle();
        assertThat(idle.wire().completions.armed).isTrue();
        assertThat(idle.wire().completions.polls).isEqualTo(polls);
    }
}
