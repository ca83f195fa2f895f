package io.rds4j.rpc;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.chunk.ChunkLimits;
import java.time.Duration;

/** The defaults and checks that both builders share. */
final class BuilderChecks {
    static final int DEFAULT_MESSAGE_BYTES = 16 << 20;
    static final Duration DEFAULT_TIMEOUT = Duration.ofSeconds(30);

    private static final int MIN_MESSAGE_BYTES = 1024;

    private BuilderChecks() {}

    static int messageBytes(int bytes) {
        if (bytes < MIN_MESSAGE_BYTES || bytes > ChunkLimits.LARGEST_MESSAGE) {
            throw new IllegalArgumentException("the largest message must be from 1 KiB to 1 GiB, not " + bytes);
        }
        return bytes;
    }

    static int positive(String what, int count) {
        if (count <= 0) {
            throw new IllegalArgumentException("the limit on " + what + " must be positive, not " + count);
        }
        return count;
    }

    static long nanos(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("a timeout must be positive, not " + timeout);
        }
        return Deadlines.nanos(timeout);
    }
}
