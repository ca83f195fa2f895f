package io.rds4j.bench.endpoint;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/** Connects a library's callback thread to the thread that waits for the end of the run. */
final class CallbackBridge {
    private final Sink sink;
    private final Semaphore ended = new Semaphore(0);
    private volatile @Nullable Throwable failure;

    CallbackBridge(Sink sink) {
        this.sink = sink;
    }

    void take(ByteBuffer message, Endpoint via) {
        try {
            if (sink.take(message, via)) {
                wake();
            }
        } catch (IOException | RuntimeException cause) {
            fail(cause);
        }
    }

    void wake() {
        ended.release();
    }

    void fail(Throwable cause) {
        if (failure == null) {
            failure = cause;
        }
        wake();
    }

    void await() throws IOException {
        ended.acquireUninterruptibly();
        if (failure != null) {
            throw new IOException(failure.toString(), failure);
        }
    }
}
