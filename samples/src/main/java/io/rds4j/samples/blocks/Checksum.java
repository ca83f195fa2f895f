package io.rds4j.samples.blocks;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.zip.CRC32C;

/**
 * The CRC-32C of a file's first bytes. It reads the file, because reading a mapping of a file that has shrunk crashes
 * the JVM.
 */
final class Checksum {
    private final CRC32C sum = new CRC32C();
    private final ByteBuffer piece = ByteBuffer.allocate(256 << 10);
    private long offset;

    /** Adds the file's next bytes. */
    void add(FileChannel file, int bytes) throws IOException {
        for (long end = offset + bytes; offset < end; offset += piece.limit()) {
            if (file.read(piece.clear().limit((int) Math.min(piece.capacity(), end - offset)), offset) < 0) {
                throw new IOException("the file has shrunk");
            }
            sum.update(piece.flip());
        }
    }

    long value() {
        return sum.getValue();
    }
}
