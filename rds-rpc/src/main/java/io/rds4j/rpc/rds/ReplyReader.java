package io.rds4j.rpc.rds;

import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsTimeoutException;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.core.transport.Cork;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCall;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the thread that reads a client's socket. A caller that finds no reader reads for all until its own call ends, so that a lone
 * call needs no second thread. A background thread then takes over for as long as there is more to wait for. Datagrams are
 * taken and handled under the client's lock, and so in order.
 *
 * <p>When many futures complete at once, the reading is lent to the event thread, which takes its turn after them. Their callbacks' calls
 * then share a write, and no call passes between cores. A slow callback or a blocking call ends the loan.
 */
final class ReplyReader {
    private static final int FUTURES_PER_LOAN = 8;
    private static final long LOAN_TICK_NANOS = TimeUnit.MILLISECONDS.toNanos(1);

    /** How long the event thread waits for replies, and so at most leaves other futures waiting. */
    private static final Duration TURN = Duration.ofNanos(500_000);

    private final RdsClient client;
    private final BriefLock lock;
    private final DatagramReader datagrams;
    private final Cork cork = new Cork();
    private final Runnable dispatch = this::dispatch;
    private final Runnable dispatchAndResign = this::dispatchAndResign;
    private final Runnable help = this::help;
    private final ExecutorService background = Threads.onDemand("rds4j-rpc-replies", 1);
    private final Work handOverLater;
    private boolean reading;

    /** Whether the background thread's next task should read. A task whose submission threw may be queued all the same. */
    private boolean backgroundDue;

    /** The background or event thread, until it has given up reading. */
    private volatile @Nullable Thread standIn;

    private final Task turn = Task.of(this::takeTurn);
    private final Work watchLoan;
    private boolean turnQueued;
    private boolean lent;
    private int loans;
    private int loansAtLastTick;

    /** Whether some of what was read may not have been handled, as after a full heap. */
    private volatile boolean unfinished;

    /** The call whose calling thread reads. */
    private volatile @Nullable ClientCall<?> leader;

    ReplyReader(RdsClient client) {
        this.client = client;
        lock = client.lock();
        datagrams = new DatagramReader(client.socket);
        handOverLater = client.calls().newWork(this::handOver);
        watchLoan = client.calls().newWork(this::watchLoan);
        if (!client.calls().scheduler.hasThreads()) {
            reading = true;
            datagrams.whenReadable(() -> {
                while (read(Duration.ZERO, dispatch)) {}
            });
        }
    }

    void onBegun(ClientCall<?> call) {
        if (!call.isAsync()) {
            endLoan();
        }
        if (!reading && call.isCallersThread()) {
            reading = true;
            leader = call;
        }
        handOver();
    }

    /** Called without the lock. */
    void await(ClientCall<?> call) {
        if (call.equals(leader)) {
            try {
                while (call.isAwaited() && read(Duration.ofNanos(Math.max(1, call.nanosLeft())), dispatch)) {}
            } finally {
                lock.lock();
                try {
                    leader = null;
                    reading = false;
                    handOver();
                } finally {
                    lock.unlock();
                }
            }
        }
        call.park(help);
    }

    /** Starts the background thread, if there is no reader and one is needed. */
    void handOver() {
        try {
            if (!reading && !lent && client.awaitsDatagrams()) {
                background.execute(this::readInBackground);
                backgroundDue = true;
                reading = true;
            }
        } catch (OutOfMemoryError full) {
            handOverLater.queueAfter(Heap.RETRY_NANOS);
        }
    }

    private void readInBackground() {
        lock.lock();
        boolean due = backgroundDue;
        backgroundDue = false;
        lock.unlock();
        if (due) {
            readAsStandIn(null);
        }
    }

    private void takeTurn() {
        boolean due;
        lock.lock();
        try {
            turnQueued = false;
            due = lent && client.awaitsDatagrams();
            endLoan();
            reading |= due;
        } finally {
            lock.unlock();
        }
        if (due) {
            readAsStandIn(TURN);
        }
    }

    /** With a timeout it reads once. */
    private void readAsStandIn(@Nullable Duration timeout) {
        Thread self = Thread.currentThread();
        standIn = self;
        try {
            while (read(timeout, dispatchAndResign) && timeout == null && self.equals(standIn)) {}
        } finally {
            if (self.equals(standIn)) {
                lock.lock();
                standIn = null;
                reading = false;
                handOver();
                lock.unlock();
            }
        }
    }

    private void lend() {
        lent = turnQueued = true;
        loans++;
        client.cork = cork;
        client.calls().scheduler.tellInBatch(turn);
        watchLoan.queueAfter(LOAN_TICK_NANOS);
    }

    private void watchLoan() {
        if (loans != loansAtLastTick) {
            loansAtLastTick = loans;
            watchLoan.queueAfter(LOAN_TICK_NANOS);
        } else {
            endLoan();
            handOver();
        }
    }

    private void endLoan() {
        if (lent) {
            lent = false;
            client.cork = null;
            cork.uncork();
        }
    }

    /** Reads and handles one batch. Returns false if there was none to wait for, or the socket is closed. */
    private boolean read(@Nullable Duration timeout, Runnable handling) {
        try {
            if (!Heap.hasRoom()) {
                Heap.pause();
                return true;
            }
            if (!unfinished && !datagrams.await(timeout)) {
                return false;
            }
            client.calls().batch.run(handling);
        } catch (RdsTimeoutException | RdsInterruptedException over) {
            // The caller checks its own deadline and interrupt status.
        } catch (IOException closed) {
            client.onSocketClosed();
            return false;
        } catch (OutOfMemoryError full) {
            // A probe finds out if a reply was lost.
        }
        return true;
    }

    /** Reads without waiting, in place of the background thread, which may not get a core for a while. A leader would miss its wake-up. */
    private void help() {
        if (leader == null && !lent && Heap.hasRoom()) {
            dispatch();
        }
    }

    private void dispatch() {
        unfinished = true;
        try {
            if (datagrams.notifications.isEmpty() && datagrams.arrivals.isEmpty()) {
                datagrams.take();
            }
        } catch (IOException closed) {
            // The next wait finds that out.
        }
        if (!datagrams.notifications.isEmpty()) {
            client.onNotifications(datagrams.notifications);
            datagrams.notifications = List.of();
        }
        client.cork = cork;
        try {
            for (DatagramReader.Arrival arrival; (arrival = datagrams.arrivals.poll()) != null; ) {
                client.onDatagram(arrival.source(), arrival.payload());
            }
        } finally {
            client.cork = null;
            cork.uncork();
        }
        unfinished = false;
    }

    /** It resigns before any caller is told, so that a lone caller reads its next reply itself. */
    private void dispatchAndResign() {
        dispatch();
        CallTable calls = client.calls();
        if (calls.batch.futures() >= FUTURES_PER_LOAN && !calls.hasBlockingCalls() && !turnQueued) {
            lend();
        }
        if (lent || !client.awaitsDatagrams()) {
            standIn = null;
            reading = false;
        }
    }

    /** If another thread has ended the leader's call, a dummy datagram wakes the leader, which is blocked in receive. */
    void onEnded(ClientCall<?> call) {
        if (call.equals(leader) && !call.isCallersThread()) {
            client.tellSelf(Notice.UNKNOWN.about(call.xid(), Notice.NO_ATTEMPT));
        }
        handOver();
    }

    void close() {
        background.shutdown();
    }
}
