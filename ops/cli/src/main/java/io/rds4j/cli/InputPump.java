package io.rds4j.cli;

import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends the input from a thread of its own, since a read of standard input can be neither timed nor interrupted. */
final class InputPump {
    private final CountDownLatch ended = new CountDownLatch(1);
    private volatile boolean sending;
    private volatile @Nullable Exception failure;

    private InputPump() {}

    static InputPump start(InputSplitter input, RdsSocket socket, RdsAddress destination) {
        InputPump pump = new InputPump();
        Thread thread = new Thread(() -> pump.run(input, socket, destination), "rds-input");
        thread.setDaemon(true);
        thread.start();
        return pump;
    }

    /** Returns whether it holds a datagram that the socket has not yet accepted. */
    boolean isSending() {
        return sending;
    }

    /** Returns whether it has sent all that it ever will. */
    boolean awaitEnd(Duration timeout) throws InterruptedException {
        return ended.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Throws what ended it before the end of the input, if anything did. */
    void rethrowFailure() throws Exception {
        Exception thrown = failure;
        if (thrown != null) {
            throw thrown;
        }
    }

    private void run(InputSplitter input, RdsSocket socket, RdsAddress destination) {
        try {
            for (ByteBuffer datagram = input.next(); datagram != null; datagram = input.next()) {
                sending = true;
                socket.send(datagram, destination);
                sending = false;
            }
        } catch (IOException | RuntimeException thrown) {
            failure = thrown;
        }
        ended.countDown();
    }
}
