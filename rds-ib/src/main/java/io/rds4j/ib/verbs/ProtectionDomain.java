package io.rds4j.ib.verbs;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The scope within which queue pairs may use regions. */
public interface ProtectionDomain extends VerbsObject {
    /**
     * Registers a whole direct buffer. This may overlap other calls.
     *
     * @param rights rights and options from {@link MemoryRegion}
     * @throws IllegalArgumentException if {@link #checkRights} refuses
     * @throws IOException if it fails; for want of locked memory, with the limit and the fix
     */
    MemoryRegion register(ByteBuffer memory, int rights) throws IOException;

    /** Registers a whole direct buffer for sending and receiving. No peer can address it. */
    default MemoryRegion register(ByteBuffer memory) throws IOException {
        return register(memory, MemoryRegion.LOCAL_WRITE | MemoryRegion.RELAXED_ORDERING);
    }

    /** Returns the size from which registering a buffer for one transfer costs less than copying it. */
    default int leastBytesWorthRegistering() {
        return 64 << 10;
    }

    /** Returns how much memory the whole process may have registered. */
    default long mostRegisteredBytes() {
        return Long.MAX_VALUE;
    }

    /** Returns the bytes that peers' READs have taken from its regions, or 0 if the device does not tell. */
    default long bytesRead() {
        return 0;
    }

    /** Returns the bytes that peers' WRITEs have stored in its regions, or 0 if the device does not tell. */
    default long bytesWritten() {
        return 0;
    }

    /** Throws unless this buffer can be registered with these rights. */
    static void checkRights(ByteBuffer memory, int rights) {
        boolean writable = (rights & MemoryRegion.LOCAL_WRITE) != 0;
        if (!memory.isDirect() || memory.capacity() == 0) {
            throw new IllegalArgumentException("a region must be a direct buffer of at least one byte");
        }
        if (writable && memory.isReadOnly()) {
            throw new IllegalArgumentException("a read-only buffer cannot be a region that is written");
        }
        if (!writable && (rights & (MemoryRegion.REMOTE_WRITE | MemoryRegion.REMOTE_ATOMIC)) != 0) {
            throw new IllegalArgumentException("remote writes and atomics need the right to write locally");
        }
    }
}
