package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.transport.Cork;
import io.rds4j.rpc.support.Scheduler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one thread reading a server's socket. That thread runs quick calls itself, which saves waking another. If one turns out
 * to be slow, a timer notices and a new thread takes over the reading.
 */
final class CallReader {
    private static final Logger LOG = LoggerFactory.getLogger(CallReader.class);
    private static final long TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** How long replies wait for more to share their write, unless a handler keeps the reader. */
    private static final long CORK_NANOS = TimeUnit.MICROSECONDS.toNanos(100);

    private static final int CALLS_PER_LOOK = 4;

    /** Once a longer call has had company, so many of those get threads, where they can run side by side. */
    private static final int CROWDED_CALLS = 32;

    private final RdsServer server;
    private final Cork cork = new Cork();
    private final DatagramReader datagrams;
    private final Work restart;
    private final Work watch;
    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private final String failed;
    private final Scheduler.Pool threads;
    private final boolean hasThreads;

    /** The quick calls that the reader runs before it takes the next datagram. */
    private final ArrayDeque<Runnable> quickCalls = new ArrayDeque<>();

    /** The reader, while it handles what it has read. A thread only compares it with itself, so it need not be volatile. */
    private @Nullable Thread dispatching;

    private int crowdedFor;
    private boolean ranAlone;

    /** Odd while the reader runs a call. The thread that makes it even again decides which thread reads next. */
    private final AtomicLong turn = new AtomicLong();

    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile @Nullable Thread reader;

    /** The value of {@link #turn} when the watchdog was last scheduled. */
    private volatile long seen;

    CallReader(RdsServer server, RdsSocket socket, Scheduler timers) {
        threads = timers.newPool("rds4j-rpc-reader");
        hasThreads = timers.hasThreads();
        this.server = server;
        restart = timers.newWork(this::start);
        watch = timers.newWork(this::check);
        failed = "Reading calls at " + socket.localAddress() + " failed";
        datagrams = new DatagramReader(socket);
    }

    void start() {
        if (!hasThreads) {
            datagrams.whenReadable(this::readWhatIsThere);
            return;
        }
        try {
            threads.execute(this::read);
        } catch (OutOfMemoryError noThread) {
            restart.queueAfter(Heap.RETRY_NANOS);
        }
    }

    private void readWhatIsThere() {
        try {
            while (datagrams.read(Duration.ZERO)) {
                while (dispatchOne()) {}
            }
        } catch (IOException closed) {
            // The server hears of that by itself.
        }
    }

    private void read() {
        reader = Thread.currentThread();
        long uncorkedAt = System.nanoTime();
        int ran = 0;
        while (true) {
            try {
                Runnable quick = quickCalls.poll();
                if (quick != null) {
                    if (!run(quick)) {
                        cork.uncork();
                        return;
                    }
                    if (ranAlone) {
                        ranAlone = false;
                        crowdedFor = datagrams.await(Duration.ZERO) ? CROWDED_CALLS : 0;
                    }
                    if (++ran % CALLS_PER_LOOK == 0 && System.nanoTime() - uncorkedAt > CORK_NANOS) {
                        cork.uncork();
                        uncorkedAt = System.nanoTime();
                    }
                } else if (!dispatchOne()) {
                    cork.uncork();
                    datagrams.read(null);
                    threads.awaitHeap();
                    uncorkedAt = System.nanoTime();
                }
            } catch (RdsInterruptedException leftByAHandler) {
                Thread.interrupted();
            } catch (IOException closed) {
                return;
            } catch (RuntimeException | Error failure) {
                cork.uncork();
                faults.error(failed, failure);
                Heap.pause();
                threads.awaitHeap();
            }
        }
    }

    /** Returns false if nothing is left of what has been read. Notifications stay until they are handled, since each comes once. */
    private boolean dispatchOne() {
        dispatching = hasThreads ? Thread.currentThread() : null;
        try {
            if (!datagrams.notifications.isEmpty()) {
                server.transfers.onNotifications(datagrams.notifications);
                datagrams.notifications = List.of();
                return true;
            }
            DatagramReader.Arrival arrival = datagrams.arrivals.poll();
            if (arrival != null) {
                server.onDatagram(arrival.source(), arrival.payload());
            }
            return arrival != null;
        } finally {
            dispatching = null;
        }
    }

    /** What the reader sends waits for the rest of its batch. */
    SendStatus trySend(ByteBuffer message, RdsAddress to) throws RdsException {
        Thread self = Thread.currentThread();
        boolean corked = self.equals(reader);
        SendStatus status = server.services.trySend(message, to, corked ? cork : null);
        if (corked && !self.equals(reader)) {
            cork.uncork(); // Its successor may be asleep already.
        }
        return status;
    }

    /** As {@link ServerCarrier#tryRunSoon}. */
    boolean tryRunSoon(Runnable task, boolean onlyIfIdle) {
        if (!Thread.currentThread().equals(dispatching)) {
            return false;
        }
        if (onlyIfIdle) {
            crowdedFor =
                    datagrams.arrivals.isEmpty() && quickCalls.isEmpty() ? Math.max(0, crowdedFor - 1) : CROWDED_CALLS;
            ranAlone = crowdedFor == 0;
        }
        return (!onlyIfIdle || ranAlone) && quickCalls.add(task);
    }

    /** Returns whether this thread is still the reader. */
    private boolean run(Runnable quick) {
        long mine = turn.incrementAndGet();
        if (!watching.get() && watching.compareAndSet(false, true)) {
            watch(mine);
        }
        try {
            quick.run();
        } catch (RuntimeException | Error failure) {
            faults.error(failed, failure);
        }
        Thread.interrupted(); // A handler may leave the interrupt status set.
        return turn.compareAndSet(mine, mine + 1);
    }

    private void watch(long now) {
        seen = now;
        watch.queueAfter(TICK_NANOS);
    }

    private void check() {
        long now = turn.get();
        if (now != seen) {
            watch(now);
            return;
        }
        replace(now);
        watching.set(false);
        // A call that began just now saw the watchdog as scheduled, and so did not schedule it.
        long later = turn.get();
        if (later % 2 != 0 && watching.compareAndSet(false, true)) {
            watch(later);
        }
    }

    /** Called before a call waits. If the call runs on the reading thread, another thread takes over. */
    void beforeWaiting() {
        long now = turn.get();
        if (Thread.currentThread().equals(reader)) {
            replace(now);
        }
    }

    private void replace(long stuck) {
        if (stuck % 2 != 0 && turn.compareAndSet(stuck, stuck + 1)) {
            start();
        }
    }

    /** Interrupts the handlers that run on reader threads. The socket must be closed. */
    void close() {
        threads.close();
    }
}
