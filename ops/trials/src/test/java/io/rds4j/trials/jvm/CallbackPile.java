package io.rds4j.trials.jvm;

import io.rds4j.core.concurrent.CallbackExecutor;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.WorkQueue;
import java.util.concurrent.atomic.AtomicBoolean;

/** Queues callbacks behind a slow one until what they hold fills the heap. Only running them frees it. */
public final class CallbackPile {
    private CallbackPile() {}

    public static void main(String[] arguments) {
        WorkQueue stoppedTimers = new WorkQueue("timers", System::nanoTime);
        CallbackExecutor callbacks = new CallbackExecutor("callbacks", false, stoppedTimers::newWork);
        AtomicBoolean full = new AtomicBoolean();
        callbacks.start();
        callbacks.execute(() -> {
            while (!full.get()) {
                Heap.pause();
            }
        });
        try {
            while (true) {
                byte[] held = new byte[16 << 10];
                callbacks.execute(() -> held[0]++);
            }
        } catch (OutOfMemoryError reached) {
            full.set(true);
        }
        Heap.awaitRoom();
        System.out.println("done");
    }
}
