package io.rds4j.bench.rpc;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;

/** The measured loops of calls. Each checks every result, runs until about a deadline, and returns how many calls ended. */
public final class CallLoad {
    private static final byte[] BLOCK = CallService.block();
    private static final long BLOCK_DIGEST = CallService.digest(ByteBuffer.wrap(BLOCK));

    private final CallService service;
    private final long endNanos;

    /** Makes a call, and returns whether its result is right. */
    private interface Call {
        boolean make() throws IOException;
    }

    public CallLoad(CallService service, long endNanos) {
        this.service = service;
        this.endNanos = endNanos;
    }

    public long echo() throws IOException {
        Message message = new Message();
        return repeat(() -> message.isEchoedBy(service.echo(message.next())));
    }

    /** Runs {@link #echo} on many threads, and then shuts their executor down. */
    public long echoFrom(int callers, ExecutorService threads) throws IOException {
        try {
            return sum(threads.invokeAll(Collections.<Callable<Long>>nCopies(callers, this::echo)));
        } catch (InterruptedException stopped) {
            throw new IOException("interrupted while calling", stopped);
        } finally {
            threads.shutdown();
        }
    }

    /** The callback of each call starts the next, as in gRPC's own benchmark. */
    public long echoAsync(int inFlight) throws IOException {
        List<Future<Long>> counts = new ArrayList<>();
        for (int i = 0; i < inFlight; i++) {
            CompletableFuture<Long> count = new CompletableFuture<>();
            counts.add(count);
            chain(new Message(), 1, count);
        }
        return sum(counts);
    }

    public long put() throws IOException {
        return repeat(() -> service.put(BLOCK) == BLOCK_DIGEST);
    }

    public long get() throws IOException {
        return repeat(() -> CallService.digest(service.get()) == BLOCK_DIGEST);
    }

    public long list() throws IOException {
        return repeat(() -> service.list() == CallService.LIST_DIGEST);
    }

    private long repeat(Call call) throws IOException {
        long count = 0;
        do {
            if (!call.make()) {
                throw wrongResult();
            }
            count++;
        } while (System.nanoTime() - endNanos < 0);
        return count;
    }

    private void chain(Message message, long number, CompletableFuture<Long> count) {
        service.echoAsync(
                message.next(),
                result -> {
                    if (!message.isEchoedBy(result)) {
                        count.completeExceptionally(wrongResult());
                    } else if (System.nanoTime() - endNanos < 0) {
                        chain(message, number + 1, count);
                    } else {
                        count.complete(number);
                    }
                },
                count::completeExceptionally);
    }

    private static long sum(List<Future<Long>> counts) throws IOException {
        try {
            long total = 0;
            for (Future<Long> count : counts) {
                total += count.get();
            }
            return total;
        } catch (InterruptedException | ExecutionException failure) {
            throw new IOException("a caller failed: " + failure, failure);
        }
    }

    private static IOException wrongResult() {
        return new IOException("a call's result is wrong");
    }

    /** One caller's argument. It differs in each call, so that a result that reaches the wrong call is seen. */
    private static final class Message {
        private final ByteBuffer bytes = ByteBuffer.allocate(CallService.ECHO_BYTES);

        byte[] next() {
            return bytes.putLong(0, ThreadLocalRandom.current().nextLong()).array();
        }

        boolean isEchoedBy(ByteBuffer result) {
            return bytes.equals(result);
        }
    }
}
