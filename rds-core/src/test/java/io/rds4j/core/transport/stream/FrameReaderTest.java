package io.rds4j.core.transport.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.wire.Header;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class FrameReaderTest {
    private static final int DIVERTED = 1;
    private static final int COPIED = 2;

    @Test
    void framesComeWholeAndInOrderHoweverTheStreamIsCutAndWhicheverAreDiverted() throws Exception {
        Random random = new Random(7);
        List<ByteBuffer> sent = new ArrayList<>();
        ByteArrayOutputStream stream = new ByteArrayOutputStream();
        for (int i = 0; i < 200; i++) {
            byte[] payload = Traffic.random(random.nextInt(i % 3 == 0 ? 600 : 300_000), i);
            byte[] frame = Frame.of(i, 2, random.nextInt(4) == 0 ? COPIED : DIVERTED, 0, payload)
                    .bytes();
            sent.add(ByteBuffer.wrap(frame));
            stream.writeBytes(frame);
        }
        Collector collector = new Collector();
        FrameReader reader = new FrameReader(
                new Trickle(stream.toByteArray(), random),
                InetAddress.getLoopbackAddress(),
                new FrameMemory(new ChunkPool(4 << 20), () -> 2 << 20),
                () -> {});
        reader.setHandler(collector);

        assertThatThrownBy(() -> {
                    while (true) {
                        int runs = collector.runs;
                        // Else a long frame would look like silence.
                        assertThat(reader.read()).isEqualTo(collector.runs > runs);
                    }
                })
                .isInstanceOf(EOFException.class);

        assertThat(collector.diversions).isGreaterThan(20);
        assertThat(collector.frames.stream().map(ByteBuffer::clear)).containsExactlyElementsOf(sent);
    }

    private static final class Trickle implements FrameReader.Source {
        private final ByteBuffer bytes;
        private final Random random;

        Trickle(byte[] bytes, Random random) {
            this.bytes = ByteBuffer.wrap(bytes);
            this.random = random;
        }

        @Override
        public int read(ByteBuffer into) {
            if (!bytes.hasRemaining()) {
                return -1;
            }
            int count =
                    Math.min(random.nextInt(1 << random.nextInt(20)), Math.min(into.remaining(), bytes.remaining()));
            into.put(bytes.array(), bytes.position(), count);
            bytes.position(bytes.position() + count);
            return count;
        }
    }

    private static final class Collector implements LinkHandler {
        final List<ByteBuffer> frames = new ArrayList<>();
        int diversions;
        int runs;

        @Override
        public void onFrame(ByteBuffer buffer, int at) {
            begin(buffer, at, Header.frameBytes(buffer, at));
        }

        @Override
        public ByteBuffer divert(ByteBuffer buffer, int at, int present) {
            if (Header.destinationPort(buffer, at) != DIVERTED) {
                return null;
            }
            diversions++;
            return begin(buffer, at, present).slice();
        }

        private ByteBuffer begin(ByteBuffer buffer, int at, int present) {
            int bytes = Header.frameBytes(buffer, at);
            ByteBuffer frame = frames.size() % 2 == 0 ? ByteBuffer.allocate(bytes) : ByteBuffer.allocateDirect(bytes);
            frames.add(frame);
            return frame.put(buffer.slice(at, present));
        }

        @Override
        public void onFramesEnd() {
            runs++;
        }

        @Override
        public void onConnected() {}

        @Override
        public void onWritable() {}

        @Override
        public void onClosed(IOException cause) {}
    }

    @Test
    void aFrameKeepsMemoryThatOthersWantForAsLongAsItGrows() throws Exception {
        FrameMemory memory = new FrameMemory(new ChunkPool(4 << 20), () -> 2 << 20);
        ByteBuffer slow = ByteBuffer.wrap(
                        Frame.of(1, 2, COPIED, 0, new byte[1 << 20]).bytes())
                .limit(20_000);
        FrameReader holder = reader(slow, memory);
        FrameReader waiter = reader(slow.duplicate(), memory);
        holder.read();
        waiter.read();
        waiter.read();
        assertThat(waiter.isWaiting()).isTrue();

        for (int heartbeat = 0; heartbeat < 100; heartbeat++) {
            assertThat(holder.isHoldingOthersUp()).isFalse();
            slow.limit(slow.limit() + (heartbeat < 99 ? 1024 : 1023));
            holder.read();
        }

        assertThat(holder.isHoldingOthersUp()).isTrue();
        holder.close();
        assertThat(waiter.isWaiting()).isFalse();
    }

    private static FrameReader reader(ByteBuffer arrived, FrameMemory memory) {
        FrameReader.Source source = into -> {
            int count = Math.min(into.remaining(), arrived.remaining());
            into.put(arrived.slice(arrived.position(), count));
            arrived.position(arrived.position() + count);
            return count;
        };
        FrameReader reader = new FrameReader(source, InetAddress.getLoopbackAddress(), memory, () -> {});
        reader.setHandler(new Collector());
        return reader;
    }
}
