package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.Segment;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The handles and the staging memory of one attempt at a call. The memory is freed only after every handle is revoked. */
final class ExposedMemory {
    private final LocalMemory memory;

    // Made with a capacity, because a default ArrayList ignores a small ensureCapacity.
    private final ArrayList<LocalMemory.Exposure> live = new ArrayList<>(2);

    ExposedMemory(LocalMemory memory) {
        this.memory = memory;
    }

    List<ByteBuffer> allocate(int length) throws IOException {
        return Blocks.allocate(length, memory::allocate);
    }

    List<Segment> expose(List<ByteBuffer> buffers, boolean writable) throws IOException {
        List<Segment> segments = new ArrayList<>();
        for (ByteBuffer buffer : buffers) {
            live.ensureCapacity(live.size() + 1);
            LocalMemory.Exposure exposure = memory.expose(buffer, writable);
            live.add(exposure);
            segments.addAll(exposure.segments());
        }
        return segments;
    }

    /** Exposes bytes to be read. A heap buffer may move, so it is always copied. */
    List<Segment> exposeSource(ByteBuffer bytes, boolean inPlace) throws IOException {
        return expose(inPlace && bytes.isDirect() ? List.of(bytes) : Blocks.copyOf(bytes, memory::allocate), false);
    }

    boolean isLive() {
        return !live.isEmpty();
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
