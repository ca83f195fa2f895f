package io.rds4j.rpc.rds;

import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.support.FullHeap;
import java.util.concurrent.ExecutorService;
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

    private final RdsServer server;
    private final DatagramReader datagrams;
    private final Work restart;
    private final Work watch;
    private final FaultLog faults = new FaultLog(LOG, System::nanoTime);
    private final String failed;
    private final ExecutorService threads = Threads.onDemand("rds4j-rpc-reader");

    /** Odd while the reader runs a call. The thread that makes it even again decides which thread reads next. */
    private final AtomicLong turn = new AtomicLong();

    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile @Nullable Thread reader;

    /** The value of {@link #turn} when the watchdog was last scheduled. */
    private volatile long seen;

    CallReader(RdsServer server, RdsSocket socket, WorkQueue timers) {
        this.server = server;
        restart = timers.newWork(this::start);
        watch = timers.newWork(this::check);
        failed = "Reading calls at " + socket.localAddress() + " failed";
        datagrams = new DatagramReader(socket);
    }

    void start() {
        try {
            threads.execute(this::read);
        } catch (OutOfMemoryError noThread) {
            restart.queueAfter(Heap.RETRY_NANOS);
        }
    }

    private void read() {
        reader = Thread.currentThread();
        while (true) {
            try {
                IncomingMessage message = datagrams.receive(null);
                FullHeap.await(threads);
                Runnable quick = take(message);
                if (quick != null && !run(quick)) {
                    return;
                }
            } catch (RdsInterruptedException leftByAHandler) {
                Thread.interrupted();
            } catch (RdsException closed) {
                FullHeap.await(threads);
                server.onSocketClosed();
                return;
            } catch (RuntimeException | Error failure) {
                faults.error(failed, failure);
                Heap.pause();
                FullHeap.await(threads);
            }
        }
    }

    private @Nullable Runnable take(IncomingMessage message) {
        if (message.isNotification()) {
            takeStatuses(message);
            return null;
        }
        return server.onDatagram(message.source(), datagrams.payload());
    }

    /** Retries on a full heap, because each status is delivered once and a handler waits for it. */
    private void takeStatuses(IncomingMessage message) {
        while (!threads.isShutdown()) {
            try {
                server.onStatuses(message.controls());
                return;
            } catch (OutOfMemoryError full) {
                Heap.pause();
            }
        }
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

    /** Called before a call waits for an RDMA status. If the call runs on the reading thread, another thread takes over. */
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
        threads.shutdownNow();
    }
}
