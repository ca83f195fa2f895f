package io.rds4j.rpc.client;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Task;
import io.rds4j.rpc.RpcException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A call's result. However the future is completed, the call releases its buffers first. Thread-safe. */
final class CallFuture<R extends @Nullable Object> extends CompletableFuture<R> {
    /** Completes it on an event thread, after the call has ended. A full heap only delays that. */
    final Task completion = new Task() {
        @Override
        public void run() {
            tryFinish();
        }
    };

    private final CallTable calls;

    /** Held while the result is decoded, which may write to the caller's buffers. Lock order: this, then the client's. */
    private final BriefLock finishing = new BriefLock();

    private @Nullable ClientCall<R> call;

    private @Nullable R result;
    private @Nullable Throwable failure;
    private boolean taken;

    CallFuture(CallTable calls, ClientCall<R> call) {
        this.calls = calls;
        this.call = call;
    }

    private void tryFinish() {
        try {
            finish();
        } catch (OutOfMemoryError full) {
            Heap.pause();
            calls.scheduler.tell(completion);
        }
    }

    /** Idempotent. */
    @SuppressWarnings("NullAway") // The result is null only if its type allows that.
    private void finish() {
        finishing.run(this::take);
        if (failure != null) {
            super.completeExceptionally(failure);
        } else if (taken) {
            super.complete(result);
        }
    }

    private void take() {
        ClientCall<R> ended = call;
        call = null;
        try {
            if (ended != null) {
                result = ended.take();
                taken = true;
            }
        } catch (OutOfMemoryError full) {
            failure = calls.heapWasFull();
        } catch (RpcException | RuntimeException | Error thrown) {
            failure = thrown;
        }
        if (ended != null) {
            ended.report(result, failure);
        }
    }

    private void abandon() {
        finishing.run(() -> {
            if (call != null) {
                ClientCall<R> given = call;
                calls.abandon(given);
                call = null;
                given.reportCancelled();
            }
        });
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
        abandon();
        return super.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean complete(R value) {
        abandon();
        return super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
        abandon();
        return super.completeExceptionally(failure);
    }

    @Override
    public CompletableFuture<R> completeAsync(Supplier<? extends R> supplier, Executor executor) {
        abandon();
        return super.completeAsync(supplier, executor);
    }

    @Override
    public void obtrudeValue(R value) {
        abandon();
        super.obtrudeValue(value);
    }

    @Override
    public void obtrudeException(Throwable failure) {
        abandon();
        super.obtrudeException(failure);
    }
}
