package io.rds4j.bench;

import io.rds4j.bench.endpoint.Endpoint;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Many threads that send on one socket. Each sends an equal share, so that no thread is starved for the whole run. */
final class SenderThreads {
    static final int FIRST_JAVA_WITH_VIRTUAL_THREADS = 21;

    private final Endpoint endpoint;
    private final Conversation conversation;

    /** The last run's rate, used to size the next run. */
    private double perNano = 1e-3;

    SenderThreads(Endpoint endpoint, Conversation conversation) {
        this.endpoint = endpoint;
        this.conversation = conversation;
    }

    void send(int threads, boolean virtual, int bytes, long endNanos) throws IOException {
        long startNanos = System.nanoTime();
        long steps = Math.max(1, (long) (perNano * (endNanos - startNanos)) / threads / Endpoint.BATCH);
        List<Callable<Long>> senders = new ArrayList<>();
        for (int i = 1; i <= threads; i++) {
            BenchMessage.Stream stream = conversation.stream(i);
            senders.add(() -> sendShare(stream, steps, bytes));
        }
        ExecutorService executor = virtual ? virtualThreads() : Executors.newFixedThreadPool(threads);
        try {
            long total = 0;
            for (Future<Long> share : executor.invokeAll(senders)) {
                total += share.get();
            }
            perNano = (double) total / (System.nanoTime() - startNanos);
        } catch (InterruptedException | ExecutionException failure) {
            throw new IOException("a sending thread failed: " + failure, failure);
        } finally {
            executor.shutdown();
        }
        conversation.sendLast(endpoint, bytes);
    }

    private long sendShare(BenchMessage.Stream stream, long steps, int bytes) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(bytes);
        for (long i = 0; i < steps; i++) {
            step(stream, buffer);
        }
        return steps * Endpoint.BATCH;
    }

    private void step(BenchMessage.Stream stream, ByteBuffer buffer) throws IOException {
        for (int i = 0; i < Endpoint.BATCH; i++) {
            endpoint.send(stream.stamp(buffer, buffer.capacity(), BenchMessage.PLAIN, 0));
        }
    }

    static ExecutorService virtualThreads() throws IOException {
        try {
            return (ExecutorService)
                    Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        } catch (ReflectiveOperationException missing) {
            throw new IOException("virtual threads need Java " + FIRST_JAVA_WITH_VIRTUAL_THREADS, missing);
        }
    }
}
