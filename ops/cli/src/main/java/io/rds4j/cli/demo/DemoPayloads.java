package io.rds4j.cli.demo;

import io.rds4j.RdsSocket;
import java.nio.ByteBuffer;

/**
 * Generates the demo's datagrams. The content depends only on sender, receiver and sequence number, so the receiver can
 * verify it.
 */
final class DemoPayloads {
    private static final int LARGEST_EVERY = 20_000;
    private static final int SMALL_SIZES = 256;
    private static final long ODD_MULTIPLIER = 0x9E3779B97F4A7C15L;

    private final ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);

    /** Returns a datagram that is valid until the next call. Sizes run from empty to the largest allowed. */
    ByteBuffer make(int from, int to, long sequence) {
        int size = sequence % LARGEST_EVERY == 1 ? RdsSocket.MAX_DATAGRAM_BYTES : (int) (sequence % SMALL_SIZES);
        long word = (sequence << 16) | ((long) from << 8) | to;
        buffer.clear();
        while (buffer.position() < size) {
            word = (word + 1) * ODD_MULTIPLIER;
            buffer.putLong(word);
        }
        return buffer.position(0).limit(size);
    }
}
