package io.rds4j.rpc.rds;

import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.rpc.client.Call;
import io.rds4j.rpc.support.Locks;
import io.rds4j.rpc.support.Pools;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Decides who reads a client's socket. A caller that waits does so itself, for everyone, so that a lone call needs no second
 * thread. When it leaves, another caller takes over, or a thread of the client's own while there are futures.
 */
final class ReplyReader {
    private final RdsClient client;
    private final RdsSocket socket;
    private final ReentrantLock lock;
    private final Datagrams datagrams;
    private final ExecutorService background = Pools.of("rds4j-rpc-replies", 1);

    /** Callers that wait while someone else reads. */
    private final Set<Thread> followers = new LinkedHashSet<>();

    private boolean reading;

    /** The call whose owner is in a receive. */
    private @Nullable Call<?> leader;

    ReplyReader(RdsClient client, RdsSocket socket, ReentrantLock lock) {
        this.client = client;
        this.socket = socket;
        this.lock = lock;
        datagrams = new Datagrams(socket);
    }

    /** It takes the lock. */
    void await(Call<?> call) {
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
            passOn();
            lock.unlock();
        }
    }

    @SuppressWarnings("LockNotBeforeTry") // It lets go of the caller's lock for a while.
    private void follow(Call<?> call) {
        followers.add(Thread.currentThread());
        lock.unlock();
        call.park();
        lock.lock();
        followers.remove(Thread.currentThread());
    }

    private void lead(Call<?> call) {
        reading = true;
        leader = call;
        try {
            readOne(Duration.ofNanos(Math.max(1, call.nanosLeft())));
        } finally {
            reading = false;
        }
    }

    /** Finds a reader, if there is none and one is needed. */
    void passOn() {
        if (reading) {
            return;
        }
        if (!followers.isEmpty()) {
            LockSupport.unpark(followers.iterator().next());
        } else if (client.calls().hasFutures()) {
            background.execute(() -> Locks.run(lock, this::readForFutures));
            reading = true;
        }
    }

    private void readForFutures() {
        try {
            while (client.calls().hasFutures()) {
                readOne(null);
            }
        } finally {
            reading = false;
            passOn();
        }
    }

    @SuppressWarnings("LockNotBeforeTry") // It lets go of the caller's lock for a while.
    private void readOne(@Nullable Duration timeout) {
        try {
            IncomingMessage message;
            lock.unlock();
            try {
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
            // The caller sees which.
        } catch (RdsException closed) {
            client.calls().failAll("the client's node is closed");
        }
    }

    /** Only a datagram ends a receive, so a leader whose call another thread has ended gets one that means nothing. */
    void onEnded(Call<?> call) {
        if (call.equals(leader)) {
            Notice.UNKNOWN.trySend(socket, call.xid(), Notice.NO_ATTEMPT, socket.localAddress());
        }
    }

    void close() {
        background.shutdown();
    }
}
