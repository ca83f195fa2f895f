package io.rds4j.core.concurrent;

import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import org.slf4j.LoggerFactory;

/**
 * Accessing a mapping whose file has shrunk, or whose disk is full, raises an {@link InternalError} asynchronously. By
 * then bad bytes may have been acked, or the error may interrupt an unlock. This class raises the error at once.
 */
public final class MappedFiles {
    private static final FaultLog FAULTS = new FaultLog(LoggerFactory.getLogger(MappedFiles.class), System::nanoTime);

    /** Never read. A copy to it is an access that the compiler cannot remove. */
    private static final byte[] LAST_BYTE = new byte[1];

    /** Not a constant, so that the allocation stays a call into the JVM. */
    @SuppressWarnings("FieldCanBeFinal")
    private static volatile int none = 0;

    private MappedFiles() {}

    /** Returns whether a non-empty buffer maps a file. Of direct buffers, only mappings check the range in force(). */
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

    /** Throws this thread's pending error from a bad mapped access, if any. It allocates one empty array. */
    public static void raiseFault() {
        // The JVM raises the error on return from a runtime call, and allocating a nested array is such a call.
        byte[][] unused = new byte[none][none];
    }

    /** Returns false if a buffer maps a file that no longer reaches its limit. */
    public static boolean isBacked(ByteBuffer buffer) {
        try {
            if (buffer.isDirect() && buffer.limit() > 0) {
                buffer.get(buffer.limit() - 1, LAST_BYTE);
                raiseFault();
            }
            return true;
        } catch (InternalError fault) {
            logFault(fault);
            return false;
        }
    }

    /** Tells of a fault that was caught. */
    public static void logFault(InternalError fault) {
        FAULTS.warn("An RDMA operation failed because a mapped file has shrunk or its disk is full", fault.toString());
    }
}
