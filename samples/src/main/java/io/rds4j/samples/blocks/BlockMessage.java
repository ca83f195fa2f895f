package io.rds4j.samples.blocks;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;

/**
 * One datagram of a transfer. The client asks, and the store answers each request once.
 *
 * @param size the length of the whole file
 * @param checksum the CRC-32C of the file so far
 * @param text a file's name, or what went wrong
 */
record BlockMessage(Kind kind, long size, long checksum, String text) {
    static final int MAX_BYTES = 4096;

    /** Small enough to pin, and large enough that the datagrams between windows cost nothing. */
    static final int WINDOW_BYTES = 32 << 20;

    private static final int MAX_TEXT_CHARS = 1000;
    private static final int FIXED_BYTES = 1 + 2 * Long.BYTES;

    enum Kind {
        GET('G'),
        PUT('P'),
        /** The client has finished with a window, and this is its checksum. */
        NEXT('N'),
        /** Comes with the cookie of the next window. */
        WINDOW('W'),
        DONE('D'),
        ERROR('E');

        private final byte letter;

        Kind(char letter) {
            this.letter = (byte) letter;
        }
    }

    static BlockMessage error(String text) {
        return new BlockMessage(Kind.ERROR, 0, 0, text);
    }

    /** Returns the length of the window that starts at an offset. */
    static int windowAt(long offset, long size) {
        return (int) Math.min(WINDOW_BYTES, size - offset);
    }

    static BlockMessage parse(ByteBuffer bytes) throws IOException {
        for (Kind kind : Kind.values()) {
            if (bytes.remaining() >= FIXED_BYTES && bytes.get(0) == kind.letter && bytes.getLong(1) >= 0) {
                bytes.get();
                return new BlockMessage(
                        kind,
                        bytes.getLong(),
                        bytes.getLong(),
                        StandardCharsets.UTF_8.decode(bytes).toString());
            }
        }
        throw new IOException("that is no message of the block store");
    }

    ByteBuffer toBytes() {
        byte[] words =
                text.substring(0, Math.min(text.length(), MAX_TEXT_CHARS)).getBytes(StandardCharsets.UTF_8);
        return ByteBuffer.allocate(FIXED_BYTES + words.length)
                .put(kind.letter)
                .putLong(size)
                .putLong(checksum)
                .put(words)
                .flip();
    }
}
