package io.rds4j.rpc.rds;

import io.rds4j.Delivery;
import io.rds4j.RdsException;
import io.rds4j.core.concurrent.Backoff;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.client.CallQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Gets and renews a link's {@link ServerSession}. No call is sent without one, so calls to a node that is down never leave the client. */
final class Greeter {
    private static final long RENEW_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** After this long the clocks may have drifted by 30 ms, and the server may soon forget the session. */
    private static final long EXPIRE_NANOS = TimeUnit.SECONDS.toNanos(30);

    /** An answer that takes longer may have lain unread, which would make every deadline early by as much. */
    private static final long PROMPT_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(100);

    /** How long to wait for the answer to a hello that was delivered. */
    private static final long ANSWER_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    final int xid;
    private final RdsClient client;
    private final CallQueue queue;
    private final Work pause;
    private final Backoff backoff;
    private @Nullable ServerSession session;

    /** The latest session, even if it has ended. */
    private @Nullable ServerSession latest;

    /** Whether a hello has had no answer, and when the first of those was sent. */
    private boolean asking;

    private long askedAt;

    /** Whether the last hello has had no receipt. While a peer is down it stays queued, so there is only one at a time. */
    private boolean queued;

    private int hellos;
    private boolean wasSlow;

    Greeter(RdsClient client, CallQueue queue) {
        this.client = client;
        this.queue = queue;
        xid = client.calls().nextXid();
        pause = client.calls().newWork(queue::sendWaiting);
        backoff = new Backoff(client.calls().scheduler.random, FIRST_PAUSE_NANOS, MAX_PAUSE_NANOS);
    }

    /** Returns the session, or null if calls must wait for one. It says hello if that is due. */
    @Nullable
    ServerSession session(long now) throws RdsException {
        if (session != null && now - session.heardAt() > EXPIRE_NANOS) {
            session = null;
        }
        if ((session == null || now - session.heardAt() > RENEW_NANOS) && !queued && !pause.isPending()) {
            sayHello(now);
        }
        return session;
    }

    @Nullable
    ServerSession current() {
        return session;
    }

    @Nullable
    ServerSession latest() {
        return latest;
    }

    /** Returns how long a hello has had no answer, or 0. */
    long silentNanos(long now) {
        return asking ? now - askedAt : 0;
    }

    private void sayHello(long now) throws RdsException {
        int number = ++hellos;
        askedAt = asking ? askedAt : now;
        asking = true;
        queued = client.receipts.trySend(new SessionWire.Hello(xid, client.id).write(), queue.server(), outcome -> {
            if (number == hellos) {
                onReceipt(outcome);
            }
        });
        if (!queued) {
            pause.queueAfter(Math.max(FIRST_PAUSE_NANOS, backoff.nextNanos()));
        }
    }

    private void onReceipt(Delivery outcome) {
        queued = false;
        if (!asking) {
            return;
        }
        if (outcome.isSuccess()) {
            pause.queueAfter(ANSWER_NANOS);
            return;
        }
        asking = false;
        // With a session, the server's goodbye may be still to read. Otherwise the calls in flight find out.
        pause.queueAfter(session != null ? RENEW_NANOS : Math.max(FIRST_PAUSE_NANOS, backoff.nextNanos()));
        if (session == null && outcome == Delivery.NO_SUCH_PORT) {
            queue.onUnreachable("no socket has that port");
        } else if (session == null && outcome == Delivery.EXPIRED) {
            queue.onUnreachable("its node could not be reached");
        }
    }

    void onAnswer(ServerSession answer) {
        boolean slow = !answer.isPlain() && (!asking || answer.heardAt() - askedAt > PROMPT_NANOS);
        boolean known = latest != null && latest.token() == answer.token();
        if (slow && !wasSlow && !(known && session != null)) {
            session = null;
            wasSlow = true;
        } else {
            latest = session = latest == null ? answer : latest.update(answer);
            wasSlow = false;
        }
        restart();
    }

    /** Called when the server has declined a hello. */
    void onDeclined() {
        session = null;
        restart();
        pause.queueAfter(Math.max(FIRST_PAUSE_NANOS, backoff.nextNanos()));
    }

    /** Called when a call has had its reply. */
    void onServed() {
        backoff.reset();
    }

    /** Ends the session if it has this token. */
    void end(long token) {
        if (session != null && session.token() == token) {
            session = null;
            pause.cancel();
            pause.queueAfter(backoff.nextNanos());
        }
    }

    /** Ends the session, and stops waiting for the last hello, which may be queued for another node. */
    void onHolderChanged() {
        session = null;
        restart();
    }

    private void restart() {
        hellos++;
        asking = queued = false;
        pause.cancel();
    }
}
