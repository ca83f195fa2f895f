package io.rds4j.ib.verbs;

import java.io.IOException;
import java.nio.ByteBuffer;

/** The scope within which queue pairs may use regions. */
public interface ProtectionDomain extends AutoCloseable {
    /**
     * Registers a whole direct buffer for sending and receiving. No peer can address it. This may overlap other calls.
     *
     * @throws IOException if it fails; for want of locked memory, with the limit and the fix
     */
    MemoryRegion register(ByteBuffer memory) throws IOException;

    @Override
    void close();
}
