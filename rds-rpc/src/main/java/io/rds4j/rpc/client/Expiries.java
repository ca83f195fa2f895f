package io.rds4j.rpc.client;

import io.rds4j.core.concurrent.WorkQueue.Work;
import java.util.TreeSet;

/** The deadlines of calls for which no thread waits. One timer serves all, so that a call that ends in time wakes nobody. */
final class Expiries {
    private final CallTable calls;
    private final TreeSet<ClientCall<?>> byDeadline = new TreeSet<>((a, b) ->
            a.deadline == b.deadline ? Integer.compare(a.xid(), b.xid()) : Long.signum(a.deadline - b.deadline));
    private final Work timer;
    private long timerDue;

    Expiries(CallTable calls) {
        this.calls = calls;
        timer = calls.newWork(this::expire);
    }

    boolean isEmpty() {
        return byDeadline.isEmpty();
    }

    void add(ClientCall<?> call) {
        byDeadline.add(call);
        if (!timer.isPending() || call.deadline - timerDue < 0) {
            arm(call);
        }
    }

    void remove(ClientCall<?> call) {
        byDeadline.remove(call);
    }

    private void arm(ClientCall<?> first) {
        timer.cancel();
        timerDue = first.deadline;
        timer.queueAfter(first.nanosLeft());
    }

    private void expire() {
        while (!byDeadline.isEmpty() && byDeadline.first().nanosLeft() <= 0) {
            calls.timeOut(byDeadline.first());
        }
        if (!byDeadline.isEmpty()) {
            arm(byDeadline.first());
        }
    }
}
