package io.rds4j.rpc.contract;

import io.rds4j.core.testing.Await;
import io.rds4j.rpc.Caller;
import io.rds4j.rpc.Handler;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A handler that blocks until the test opens it, and then returns its argument. */
public final class Gate implements Handler<Integer, Integer>, AutoCloseable {
    private final CountDownLatch opened = new CountDownLatch(1);
    private final AtomicInteger arrivals = new AtomicInteger();

    @Override
    public Integer handle(Integer number, Caller caller) {
        arrivals.incrementAndGet();
        try {
            opened.await();
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
        return number;
    }

    public int arrivals() {
        return arrivals.get();
    }

    public void awaitArrivals(int count) throws Exception {
        Await.until(count + " calls have reached the handler", () -> arrivals.get() >= count);
    }

    public void open() {
        opened.countDown();
    }

    @Override
    public void close() {
        open();
    }
}
