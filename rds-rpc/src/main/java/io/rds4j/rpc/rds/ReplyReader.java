package io.rds4j.rpc.rds;

import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCall;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Chooses the thread that reads a client's socket (leader and followers). A waiting caller reads for all callers, so that
 * a lone call needs no second thread. When it returns, another caller takes over, or a background thread while there are
 * async calls.
 */
final class ReplyReader {
    private final RdsClient client;
    private final RdsSocket socket;
    private final BriefLock lock;
    private final DatagramReader datagrams;
    private final ExecutorService background = Threads.onDemand("rds4j-rpc-replies", 1);

    /** Callers that wait while someone else reads. */
    private final Set<Thread> followers = new LinkedHashSet<>();

    private boolean reading;

    /** Whether the background thread's next task should read. A task whose submission threw may be queued all the same. */
    private boolean backgroundDue;

    private @Nullable Work handOverLater;

    /** The call whose calling thread is blocked in receive. */
    private @Nullable ClientCall<?> leader;

    ReplyReader(RdsClient client, RdsSocket socket, BriefLock lock) {
        this.client = client;
        this.socket = socket;
        this.lock = lock;
        datagrams = new DatagramReader(socket);
    }

    void start(CallTable calls) {
        handOverLater = calls.newWork(this::handOver);
    }

    /** Takes the lock. */
    void await(ClientCall<?> call) {
        lock.lock();
        try {
            while (call.isAwaited()) {
                if (reading) {
                    follow(call);
                } else {
                    lead(call);
                }
            }
        } finally {
            handOver();
            lock.unlock();
        }
    }

    @SuppressWarnings("LockNotBeforeTry") // It releases the caller's lock while it waits.
    private void follow(ClientCall<?> call) {
        try {
            followers.add(Thread.currentThread());
        } catch (OutOfMemoryError full) {
            followers.remove(Thread.currentThread());
            throw full;
        }
        lock.unlock();
        call.park();
        lock.lock();
        followers.remove(Thread.currentThread());
    }

    private void lead(ClientCall<?> call) {
        reading = true;
        leader = call;
        try {
            readOne(Duration.ofNanos(Math.max(1, call.nanosLeft())));
        } finally {
            reading = false;
        }
    }

    /** Wakes or starts a reader, if there is none and one is needed. */
    void handOver() {
        if (reading) {
            return;
        }
        try {
            if (!followers.isEmpty()) {
                LockSupport.unpark(followers.iterator().next());
            } else if (client.calls().hasFutures()) {
                background.execute(this::readForFutures);
                backgroundDue = true;
                reading = true;
            }
        } catch (OutOfMemoryError full) {
            Objects.requireNonNull(handOverLater).queueAfter(Heap.RETRY_NANOS);
        }
    }

    private void readForFutures() {
        lock.lock();
        boolean due = backgroundDue;
        try {
            backgroundDue = false;
            while (due && client.calls().hasFutures()) {
                try {
                    readOne(null);
                } catch (OutOfMemoryError full) {
                    // A probe finds out if a reply was lost.
                }
            }
        } finally {
            if (due) {
                reading = false;
                handOver();
            }
            lock.unlock();
        }
    }

    @SuppressWarnings("LockNotBeforeTry") // It releases the caller's lock while it waits.
    private void readOne(@Nullable Duration timeout) {
        try {
            IncomingMessage message;
            lock.unlock();
            try {
                if (!Heap.hasRoom()) {
                    Heap.pause();
                    return;
                }
                message = datagrams.receive(timeout);
            } finally {
                lock.lock();
                leader = null;
            }
            if (message.isNotification()) {
                client.receipts.onNotifications(message.controls());
            } else {
                client.onDatagram(message.source(), datagrams.payload());
            }
        } catch (RdsTimeoutException | RdsInterruptedException over) {
            // The caller checks its own deadline and interrupt status.
        } catch (RdsException closed) {
            client.calls().failAll("the client's node is closed");
        }
    }

    /** If another thread has ended the leader's call, a dummy datagram wakes the leader, which is blocked in receive. */
    void onEnded(ClientCall<?> call) {
        if (call.equals(leader)) {
            Notice.UNKNOWN.trySend(socket, call.xid(), Notice.NO_ATTEMPT, socket.localAddress());
        }
    }

    void close() {
        background.shutdown();
    }
}
