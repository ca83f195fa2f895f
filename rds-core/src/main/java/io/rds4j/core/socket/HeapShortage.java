package io.rds4j.core.socket;

import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsTimeoutException;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.loop.IoLoops;

/** Turns a full heap into back-pressure for a node's senders. What it throws is made in advance. Thread-safe. */
final class HeapShortage {
    /** The deadline of a send that has not met a full heap. */
    static final long NOT_WAITING = Long.MIN_VALUE;

    private final OutOfMemoryError foreseen = new OutOfMemoryError("the heap is full");
    private final RdsException timedOut = new RdsTimeoutException("no room to send in time: the heap is full");
    private final RdsException interrupted = new RdsInterruptedException("the wait for heap was interrupted");
    private final RdsException closed = new RdsClosedException("the socket is closed");
    private final IoLoops loops;

    HeapShortage(IoLoops loops) {
        this.loops = loops;
    }

    /** Fails a send before it begins if the heap is full, since failing halfway costs the node its links. */
    void check() {
        if (!Heap.hasRoom()) {
            throw foreseen;
        }
    }

    /** Returns whether an error came from {@link #check}, so that nothing was begun. */
    boolean foresaw(OutOfMemoryError error) {
        return foreseen.equals(error);
    }

    /**
     * Waits for the heap to have room, or throws as a send does.
     *
     * @param deadline what the last call for the same send returned, or {@link #NOT_WAITING}
     */
    long await(CoreSocket socket, long timeout, long deadline) throws RdsException {
        loops.onHeapFull();
        long end = deadline == NOT_WAITING ? Deadlines.after(timeout) : deadline;
        do {
            if (!socket.isOpen()) {
                throw closed;
            }
            if (Thread.currentThread().isInterrupted()) {
                throw interrupted;
            }
            long left = end - System.nanoTime();
            if (left <= 0) {
                throw timedOut;
            }
            Deadlines.park(this, Math.min(left, Heap.RETRY_NANOS));
        } while (!Heap.hasRoom());
        return end;
    }
}
