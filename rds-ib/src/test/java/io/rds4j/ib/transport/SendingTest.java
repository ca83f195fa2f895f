package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.wire.Header;
import io.rds4j.ib.transport.FakeEndpoint.Sent;
import io.rds4j.ib.transport.ring.SendRing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SendingTest extends TransportFixture {
    private static final int ALL = Integer.MAX_VALUE;

    @Test
    void sealsTheHeaderAsAKernelDoesAndLeavesTheCallersBytes() throws IOException {
        Peer peer = connect();
        ByteBuffer frames = Frames.join(List.of(Frames.frame(1, 5)));
        peer.core().link.write(frames);
        assertThat(Header.checksum(peer.wire().transmit(ALL).get(0).bytes(), 0)).isEqualTo(0xDEB8);
        assertThat(Header.checksum(frames, 0)).isZero();
    }

    @Test
    void solicitsTheLastFragmentOfEachFrame() throws IOException {
        Peer peer = connect();
        peer.core().link.write(Frames.join(List.of(Frames.frame(1, 8193), Frames.frame(2, 0), Frames.frame(3, 4097))));
        assertThat(peer.wire().transmit(ALL))
                .extracting(Sent::solicited)
                .containsExactly(false, false, true, true, false, true);
    }

    @Test
    void cutsFragmentsThatFillWholePacketsForOneOfOurOwn() throws IOException {
        Peer peer = connect();
        peer.core().link.onRds4jPeer(0);
        peer.core()
                .link
                .write(Frames.join(List.of(Frames.frame(1, 4096), Frames.frame(2, 12_192), Frames.frame(3, 4097))));
        assertThat(peer.wire().transmit(ALL))
                .extracting(sent -> sent.bytes().limit())
                .containsExactly(4144, 4096, 4096, 4144, 4096, 97);
    }

    @Test
    void solicitsTheLastSendBeforeAStallAndSaysWhenThereIsRoom() throws IOException {
        Peer peer = connect();
        ByteBuffer frames = Frames.join(List.of(Frames.frame(1, 48), Frames.frame(2, 1 << 20)));
        peer.core().link.write(frames);
        settle();
        assertThat(frames.hasRemaining()).isTrue();
        assertThat(peer.core().calls).isEmpty();
        List<Sent> sent = peer.wire().transmit(ALL);
        assertThat(sent.get(sent.size() - 1).solicited()).isTrue();
        settle();
        assertThat(peer.core().calls).containsExactly("writable");
    }

    @Test
    void neverPostsMoreThanTheQueueHolds() throws IOException {
        Peer peer = connect();
        ByteBuffer frames = Frames.join(Collections.nCopies(1000, Frames.frame(1, 0)));
        peer.core().link.write(frames);
        assertThat(frames.position()).isEqualTo(SendRing.DEPTH * Header.BYTES);
    }

    /** Odd seeds leave no memory to borrow. */
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4})
    void cutsAnyStreamExactlyHoweverItStalls(int seed) throws IOException {
        if (seed % 2 == 1) {
            verbs.lockableBytes = 0;
            for (int i = 0; i < 8; i++) {
                connect();
            }
        }
        Peer peer = connect();
        int idleBlocks = transport.blocksInUse();
        Random random = new Random(seed);
        int[] bounds = {1, 100, 4100, 20_000, 300_000};
        List<ByteBuffer> frames = new ArrayList<>(List.of(Frames.frame(1, 1 << 20), Frames.frame(2, 4096)));
        while (frames.size() < 200) {
            frames.add(Frames.frame(frames.size() + 1, random.nextInt(bounds[random.nextInt(bounds.length)])));
        }
        ByteBuffer stream = Frames.join(frames);
        List<Sent> sent = new ArrayList<>();
        while (stream.hasRemaining()) {
            // The rest of a frame may come in another buffer.
            stream = stream.slice();
            peer.core().link.write(stream);
            sent.addAll(peer.wire().transmit(random.nextInt(60)));
            settle();
        }
        sent.addAll(peer.wire().transmit(ALL));
        settle();
        assertThat(sent.stream().map(Sent::bytes).toList())
                .isEqualTo(frames.stream()
                        .flatMap(frame -> Frames.fragments(frame).stream())
                        .toList());
        assertThat(transport.blocksInUse()).isEqualTo(idleBlocks);
        assertThat(verbs.regions).isEqualTo(1);
    }

    @Test
    void anInterruptedWriterChangesNothing() throws IOException {
        Peer peer = connect();
        ByteBuffer frames = Frames.join(List.of(Frames.frame(1, 100_000)));
        Thread.currentThread().interrupt();
        peer.core().link.write(frames);
        assertThat(Thread.interrupted()).isTrue();
        assertThat(peer.wire().transmit(ALL)).hasSize(25);
    }

    @Test
    void aWriteThatRunsOutOfMemoryEndsTheLinkInsteadOfLeavingAGap() throws IOException {
        Peer peer = connect();
        peer.wire().outOfMemory = true;
        peer.core().link.write(Frames.join(List.of(Frames.frame(1, 1))));
        settle();
        assertThat(peer.core().calls).containsExactly("closed");
        assertThat(peer.core().cause).hasRootCauseMessage("no direct memory");
    }

    @Test
    void aFailedPostIsReportedLaterAndAfterWhatCanBeRead() throws IOException {
        Peer peer = connect();
        peer.wire().refusePosts = true;
        peer.core().link.write(Frames.join(List.of(Frames.frame(1, 1))));
        peer.wire().arrive(Frames.frame(1, 1));
        assertThat(peer.core().calls).isEmpty();
        settle();
        assertThat(peer.core().calls).containsExactly("frame", "end", "closed");
        assertThat(peer.core().cause).hasMessage("post refused");
    }
}
