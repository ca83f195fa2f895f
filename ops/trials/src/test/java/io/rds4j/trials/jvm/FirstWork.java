package io.rds4j.trials.jvm;

import io.rds4j.core.concurrent.WorkQueue;
import java.util.concurrent.CountDownLatch;

/** Queues its first work on a full heap, as an RPC server with no node does when it begins to recover. */
public final class FirstWork {
    private FirstWork() {}

    public static void main(String[] arguments) throws InterruptedException {
        WorkQueue queue = new WorkQueue("first", System::nanoTime);
        CountDownLatch ran = new CountDownLatch(1);
        WorkQueue.Work work = queue.newWork(ran::countDown);
        queue.start();
        HeapHog.runOnFullHeap(work::queue);
        ran.await();
        System.out.println("done");
    }
}
