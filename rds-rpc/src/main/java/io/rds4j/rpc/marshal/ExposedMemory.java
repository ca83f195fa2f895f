package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The handles and the staging memory of one call. The memory is freed only after every handle is revoked. */
final class ExposedMemory {
    private final LocalMemory memory;

    // Made with a capacity, because a default ArrayList ignores a small ensureCapacity.
    private final ArrayList<LocalMemory.Exposure> live = new ArrayList<>(2);

    ExposedMemory(LocalMemory memory) {
        this.memory = memory;
    }

    ByteBuffer allocate(int length) throws IOException {
        return memory.allocate(length);
    }

    List<Segment> expose(ByteBuffer buffer, boolean writable) throws IOException {
        live.ensureCapacity(live.size() + 1);
        LocalMemory.Exposure exposure = memory.expose(buffer, writable);
        live.add(exposure);
        return exposure.segments();
    }

    /** Exposes bytes to be read. A heap buffer may move, so it is copied. */
    List<Segment> exposeSource(ByteBuffer bytes) throws IOException {
        int length = bytes.remaining();
        return expose(bytes.isDirect() ? bytes : allocate(length).put(0, bytes, bytes.position(), length), false);
    }

    void revoke() {
        while (!live.isEmpty()) {
            try {
                live.remove(live.size() - 1).revoker().run();
            } catch (OutOfMemoryError full) {
                // A region revokes access before it allocates, so the handle is already invalid.
            }
        }
    }

    void release() {
        revoke();
        memory.freeAll();
    }
}
