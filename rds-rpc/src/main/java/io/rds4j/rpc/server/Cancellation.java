package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Task;
import io.rds4j.rpc.spi.CallContext;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a handler can learn of its call as time passes. A handler may keep it, so it does not refer to the call's bytes. Thread-safe. */
final class Cancellation implements CallContext {
    private final CallDispatcher dispatcher;
    private final ReplyChannel channel;
    private boolean cancelled;
    private boolean ended;
    private List<Task> actions = List.of();

    Cancellation(CallDispatcher dispatcher, ReplyChannel channel) {
        this.dispatcher = dispatcher;
        this.channel = channel;
    }

    @Override
    public Map<String, String> headers() {
        return channel.headers();
    }

    @Override
    public long nanosLeft() {
        return channel.nanosLeft();
    }

    @Override
    public synchronized boolean isCancelled() {
        return cancelled || (!ended && (!channel.isWanted() || nanosLeft() <= 0));
    }

    @Override
    public void onCancel(Runnable action) {
        dispatcher.startEvents();
        synchronized (this) {
            if (!isCancelled()) {
                if (!ended) {
                    actions = actions.isEmpty() ? new ArrayList<>() : actions;
                    actions.add(Task.of(action));
                }
                return;
            }
        }
        action.run();
    }

    /** It allocates nothing. */
    synchronized void cancel() {
        if (!ended) {
            cancelled = true;
            for (int i = 0; i < actions.size(); i++) {
                dispatcher.scheduler.tell(actions.get(i));
            }
            actions = List.of();
        }
    }

    /** Called when the handler has its result. What a handler has seen of a cancellation, its actions hear too. */
    synchronized void end() {
        if (!actions.isEmpty() && isCancelled()) {
            cancel();
        }
        ended = true;
        actions = List.of();
    }
}
