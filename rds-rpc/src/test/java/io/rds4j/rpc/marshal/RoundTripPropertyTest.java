package io.rds4j.rpc.marshal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.xdr.RandomType;
import io.rds4j.rpc.xdr.XdrCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;

/** Values of any type go to a server and back, in segments of any length, with the read list in any order. */
class RoundTripPropertyTest {
    private final Set<String> seen = new TreeSet<>();

    @Test
    void anyValueComesBackAndNothingStaysExposed() {
        for (int seed = 0; seed < 1000; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            try {
                echo(RandomType.of(random, seed % 4), random);
            } catch (IOException | RuntimeException | AssertionError e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
        assertThat(seen)
                .contains(
                        "MSG call with 0 chunks",
                        "MSG call with 2 chunks",
                        "NOMSG call with 1 chunks",
                        "NOMSG call with 2 chunks",
                        "MSG reply with 0 chunks",
                        "MSG reply with 2 chunks",
                        "NOMSG reply with 0 chunks",
                        "NOMSG reply with 2 chunks",
                        "shuffled");
    }

    private <T> void echo(RandomType<T> type, SplittableRandom random) throws IOException {
        int threshold = new int[] {0, 1, 64, 1024}[random.nextInt(4)];
        CallFixture fixture = new CallFixture(7, new ChunkLimits(threshold, 1 << random.nextInt(5), 1 << 20));
        fixture.inlineLimit = 1024 << random.nextInt(3);
        fixture.memory.cutter = left -> random.nextBoolean() ? left : random.nextInt(left / 2, left) + 1;
        XdrCodec<T> codec = type.codec();
        int capacity = codec.size().bulkLength();
        for (int i = random.nextInt(3); i > 0; i--) fixture.client.offerResult(resultBuffer(capacity, random));
        T value = type.values().get();

        byte[] call = shuffled(fixture.call(codec, value, codec), random);
        T argument = fixture.arguments(call, codec);
        assertEquals(value, argument);
        assertEquals(
                ByteBuffer.wrap(codec.toBytes(value)), fixture.reassemble(call).position(4));
        byte[] reply = fixture.reply(codec, argument);
        fixture.server.close();
        T result = fixture.results(reply, codec);
        assertEquals(0, fixture.memory.liveHandles());
        fixture.client.close();

        assertEquals(value, result);
        assertEquals(0, fixture.memory.lentBuffers());
        TransportHeader header = CallFixture.header(reply);
        long used = header.writes().stream().filter(chunk -> chunk.length() > 0).count();
        seen.add(header.kind() + " reply with " + Math.min(2, used) + " chunks");
    }

    private static ByteBuffer resultBuffer(int capacity, SplittableRandom random) {
        return (random.nextInt(4) == 0 ? ByteBuffer.allocate(capacity + 1) : ByteBuffer.allocateDirect(capacity + 1))
                .position(1);
    }

    /** Interleaves the chunks. Each keeps the order of its own segments. */
    private byte[] shuffled(byte[] call, SplittableRandom random) throws ChunkException {
        TransportHeader header = CallFixture.header(call);
        Map<Integer, Queue<ReadSegment>> chunks = new HashMap<>();
        for (ReadSegment read : header.reads()) {
            chunks.computeIfAbsent(read.position(), position -> new ArrayDeque<>())
                    .add(read);
        }
        List<ReadSegment> reads = new ArrayList<>(header.reads());
        Collections.shuffle(reads, new Random(random.nextLong()));
        reads.replaceAll(read -> chunks.get(read.position()).remove());
        seen.add(header.kind() + " call with " + Math.min(2, chunks.size()) + " chunks");
        if (!reads.equals(header.reads())) seen.add("shuffled");
        return CallFixture.message(
                TransportHeader.message(7, 1, header.kind(), reads, header.writes(), header.reply()),
                CallFixture.body(call));
    }
}
