package io.rds4j.trials.fences;

import io.rds4j.Delivery;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.Burst;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.loop.LoopMemory;
import io.rds4j.core.send.Flow;
import io.rds4j.core.send.LinkWriter;
import io.rds4j.core.send.RdmaExecutor;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.send.SendQueue;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;

/**
 * A real send queue on loops that have no threads, and a link that notes each frame's letter. Time stands still, so a sender
 * writes for itself until the first write has ended, and after that leaves its frame to the loop.
 */
final class Lane implements LinkWriter {
    private static final NodeMemory MEMORY = new NodeMemory(256 << 20);
    private static final LoopMemory CACHES = new LoopMemory(MEMORY.pool(), MEMORY.sending(), MEMORY.receiving());
    private static final Counters COUNTERS = new Counters();

    final IoLoops loops = new IoLoops(() -> Burst.QUIET_NANOS, () -> CACHES, 1, false);
    private final Resources resources = new Resources(loops, MEMORY, COUNTERS);
    final SendQueue queue = new SendQueue(resources, 1);

    private final Flow flow = queue.flows.findOrAdd(
            new SendAccount(9, COUNTERS, resources.shares(), SendAccount.USUAL_LIMIT, SendAccount.Listener.NONE), 7);

    /** Only the in-transmit bit guards it. */
    private final StringBuilder written = new StringBuilder();

    Lane attach() {
        queue.attach(this);
        return this;
    }

    void send(char letter) {
        flow.offer(ByteBuffer.wrap(new byte[] {(byte) letter}));
    }

    /** Runs what is queued on the loops, frees the log, and returns the letters that were written. */
    String finish() {
        for (IoLoop loop : loops.all()) {
            while (loop.step() == 0) {}
        }
        queue.detach();
        queue.destroy(Delivery.CANCELLED);
        return written.isEmpty() ? "nothing" : written.toString();
    }

    @Override
    public void write(ByteBuffer frames) {
        for (int at = frames.position(); at < frames.limit(); at += Header.frameBytes(frames, at)) {
            written.append((char) frames.get(at + Header.BYTES));
        }
        frames.position(frames.limit());
    }

    @Override
    public RdmaExecutor rdma() {
        return RdmaExecutor.NONE;
    }

    @Override
    public boolean startsOperationsAtOnce() {
        return false;
    }

    @Override
    public boolean takesBundles() {
        return false;
    }

    @Override
    public boolean takesCredit() {
        return false;
    }

    @Override
    public boolean hasControl() {
        return false;
    }

    @Override
    public void putControl(ByteBuffer out) {}

    @Override
    public boolean mayTransmit() {
        return true;
    }

    @Override
    public void stamp(ByteBuffer run, int first, int last) {}

    @Override
    public void reset() {}

    @Override
    public void onSendFailed(Throwable failure) {
        written.append(failure);
    }
}
