package io.rds4j.rpc.client;

import io.rds4j.rpc.RpcException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A call's result. Whoever completes it, the call has let go of its buffers first. Thread-safe. */
final class CallFuture<R extends @Nullable Object> extends CompletableFuture<R> {
    private final Calls calls;

    /** Held while the result is decoded, which may write to the caller's buffers. It comes before the client's lock. */
    private final ReentrantLock finishing = new ReentrantLock();

    private @Nullable Call<R> call;

    CallFuture(Calls calls, Call<R> call) {
        this.calls = calls;
        this.call = call;
    }

    /** Completes it from its call, which has ended. */
    void finish() {
        Runnable completion;
        finishing.lock();
        try {
            Call<R> ended = call;
            if (ended == null) {
                return;
            }
            call = null;
            R result = ended.take();
            completion = () -> super.complete(result);
        } catch (RpcException | RuntimeException | Error failure) {
            completion = () -> super.completeExceptionally(failure);
        } finally {
            finishing.unlock();
        }
        completion.run();
    }

    private void abandon() {
        finishing.lock();
        try {
            if (call != null) {
                calls.abandon(call);
                call = null;
            }
        } finally {
            finishing.unlock();
        }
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
