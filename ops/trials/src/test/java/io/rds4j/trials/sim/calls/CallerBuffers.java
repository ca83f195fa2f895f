package io.rds4j.trials.sim.calls;

import io.rds4j.trials.sim.World;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;

/** The buffers that callers lend to calls. Each is wiped as its call ends, so that a peer that still reads or writes it shows. */
final class CallerBuffers {
    private static final byte[] ZEROS = new byte[Call.MOST_BYTES];

    private final World world;
    private final ArrayDeque<ByteBuffer> free = new ArrayDeque<>();

    CallerBuffers(World world) {
        this.world = world;
    }

    ByteBuffer take(Call.Memory memory, int length) {
        if (memory == Call.Memory.HEAP) {
            return ByteBuffer.allocate(length);
        }
        ByteBuffer buffer = free.isEmpty() ? ByteBuffer.allocateDirect(Call.MOST_BYTES) : free.remove();
        checkWiped(buffer);
        return buffer.clear().limit(length);
    }

    void giveBack(ByteBuffer buffer) {
        buffer.put(0, ZEROS, 0, buffer.limit());
        if (buffer.isDirect()) {
            free.add(buffer);
        }
    }

    void checkAll() {
        free.forEach(this::checkWiped);
    }

    private void checkWiped(ByteBuffer buffer) {
        world.check(
                buffer.equals(ByteBuffer.wrap(ZEROS, 0, buffer.limit())),
                () -> "a caller's buffer changed after its call had ended");
    }
}
