package io.rds4j.core.concurrent;

import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;

/**
 * Touching a mapping whose file has shrunk, or whose disk is full, raises an {@link InternalError} at some later point of the
 * thread. By then bad bytes may have been confirmed, or the error may land in an unlock. This makes it come at once.
 */
public final class MappedFiles {
    /** Not a constant, so that the allocation stays a call into the JVM. */
    @SuppressWarnings("FieldCanBeFinal")
    private static volatile int none = 0;

    private MappedFiles() {}

    /** Returns whether a buffer that is not empty maps a file. Every direct buffer has the type, but only those check a range. */
    public static boolean isMapping(ByteBuffer buffer) {
        try {
            if (buffer instanceof MappedByteBuffer direct) {
                direct.force(-1, 0);
            }
            return false;
        } catch (IndexOutOfBoundsException checked) {
            return true;
        }
    }

    /** Throws the error of a faulty access that this thread has made. It allocates one empty array. */
    public static void raiseFault() {
        // The JVM raises it on the way back from a call into itself, which a nested array needs.
        byte[][] unused = new byte[none][none];
    }
}
