package io.rds4j.core.loop;

import io.rds4j.core.concurrent.SpinPolicy;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WaitQueue;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;

/**
 * Which loop a waiting caller should poll. A platform thread that waits on a socket reads that socket's links itself, which
 * saves two thread switches. It does so only while one loop brings all that it waits for; several loops are left to their
 * own threads, to run in parallel. Races are harmless.
 */
public final class LoopAffinity {
    /** A spinning caller looks everywhere, and offers its core, first and then once in this many polls. */
    private static final int POLLS_PER_ROUND = 16;

    /** After a change of loop, callers poll again once the new one has been the only one this many times. */
    private static final int STEADY = 64;

    private final IoLoops loops;
    private IoLoop loop;
    private int repeats = STEADY;

    public LoopAffinity(IoLoops loops) {
        this.loops = loops;
        loop = loops.first();
    }

    /** Returns the loop that was noted last. */
    public IoLoop loop() {
        return loop;
    }

    /** Takes note that a loop has brought something, or will. */
    public void note(IoLoop source) {
        IoLoop before = loop;
        if (source.equals(before)) {
            if (repeats < STEADY) {
                repeats++;
            }
        } else if (!source.isControl()) {
            loop = source;
            repeats = 0;
            before.takeOver();
        }
    }

    /** Polls once, if this thread may, and returns whether there was anything to do. */
    public boolean poll() {
        return poll(true);
    }

    private boolean poll(boolean everywhere) {
        // An interrupted thread would close any interruptible channel that it touched, such as a log file's.
        return repeats >= STEADY
                && !Threads.isVirtual()
                && !Thread.currentThread().isInterrupted()
                && loop.pollAsCaller(everywhere);
    }

    /**
     * Waits for a condition that traffic will bring about. A platform thread polls first, for as long as the policy lets it. A
     * virtual thread parks at once.
     *
     * @return false if the deadline passed first
     */
    @SuppressWarnings("ThreadPriorityCheck") // Yielding is for speed alone; nothing depends on it.
    public boolean await(WaitQueue queue, BooleanSupplier condition, SpinPolicy spin, long deadline)
            throws InterruptedException {
        long start = System.nanoTime();
        long budget = Threads.isVirtual() ? 0 : spin.budgetNanos();
        long now = start;
        for (int polls = 0; ; polls++) {
            boolean beginsRound = polls % POLLS_PER_ROUND == 0;
            boolean busy = poll(beginsRound);
            if (condition.getAsBoolean()) {
                spin.waited(0);
                return true;
            }
            long before = now;
            now = System.nanoTime();
            if (busy) {
                start += now - before; // Work, such as a long transfer, is not spinning.
            }
            if (now - start >= budget
                    || now - deadline >= 0
                    || Thread.currentThread().isInterrupted()) {
                break;
            }
            if (!busy && beginsRound) {
                Thread.yield(); // The thread that we wait for may need this core.
            }
        }
        try {
            return park(queue, condition, deadline);
        } finally {
            spin.waited(System.nanoTime() - start);
        }
    }

    /** Returns the count that a caller who parks now belongs in: its loop's, or the node's if it has several. */
    public AtomicInteger parkedCallers() {
        return repeats >= STEADY ? loop.parkedCallers() : loops.parkedCallers;
    }

    /** Adds a caller to such a count, and has the threads of its loops poll again. The caller takes itself off the count. */
    public void beginParking(AtomicInteger parked) {
        parked.incrementAndGet();
        List<IoLoop> all = loops.io();
        for (int i = 0; i < all.size(); i++) { // No iterator: this must work on a full heap.
            if (parked.equals(loops.parkedCallers) || parked.equals(all.get(i).parkedCallers())) {
                all.get(i).takeOver();
            }
        }
    }

    private boolean park(WaitQueue queue, BooleanSupplier condition, long deadline) throws InterruptedException {
        AtomicInteger parked = parkedCallers();
        beginParking(parked);
        try {
            return queue.await(condition, deadline);
        } finally {
            parked.decrementAndGet();
        }
    }
}
