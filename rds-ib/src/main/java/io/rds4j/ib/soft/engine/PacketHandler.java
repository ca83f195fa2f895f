package io.rds4j.ib.soft.engine;

import io.rds4j.ib.packet.DropReason;
import org.jspecify.annotations.Nullable;

/** A queue pair, as arriving packets see it. */
public interface PacketHandler {
    /** Handles a well-formed packet, and returns why it was dropped, if that is worth counting. */
    @Nullable
    DropReason receive(PacketReader packet);

    /** Returns whether the packet needs a receive that its user is about to post, having completions yet to take. */
    default boolean shouldDefer(PacketReader packet) {
        return false;
    }

    /** Called after a pass in which it called {@link DeviceEngine#touch}. */
    default void endPass() {}
}
