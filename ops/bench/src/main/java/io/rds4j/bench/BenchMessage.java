package io.rds4j.bench;

import java.nio.ByteBuffer;

/**
 * The start of every message. It says what to do, since a library's thread may read it before the worker has read its
 * command.
 *
 * <pre>0 sequence (8)   8 value (8)   16 length (4)   20 stream (2)   22 kind (1)</pre>
 */
final class BenchMessage {
    static final byte PLAIN = 0;

    /** Its value is when it was due to be sent. */
    static final byte TIMED = 1;

    /** Asks for an {@link #ECHO} of its value, which is when it was sent. */
    static final byte PING = 2;

    static final byte ECHO = 3;

    /** Asks for a {@link #DONE} once as many messages have come as its value says. */
    static final byte LAST = 4;

    /** Ends a wait. */
    static final byte DONE = 5;

    static final int SEQUENCE = 0;
    static final int VALUE = 8;
    static final int LENGTH = 16;
    static final int STREAM = 20;
    static final int KIND = 22;

    private BenchMessage() {}

    /** Numbers the messages of one thread to one peer. */
    static final class Stream {
        private final int id;
        private long next;

        Stream(int id) {
            this.id = id;
        }

        long count() {
            return next;
        }

        ByteBuffer stamp(ByteBuffer buffer, int length, byte kind, long value) {
            return buffer.clear()
                    .limit(length)
                    .putLong(SEQUENCE, next++)
                    .putLong(VALUE, value)
                    .putLong(LENGTH, (long) length << 32 | (long) id << 16 | kind << 8);
        }
    }
}
