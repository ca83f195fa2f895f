package io.rds4j.cli.command;

import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.cli.console.StoppableInput;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends the input from its own thread, since a read of standard input has no timeout. */
final class InputPump {
    private final CountDownLatch ended = new CountDownLatch(1);
    private final StoppableInput input;
    private final InputSplitter splitter;
    private volatile boolean sending;
    private volatile int unfinishedBytes;
    private volatile @Nullable Exception failure;

    private InputPump(StoppableInput input, InputSplitter splitter) {
        this.input = input;
        this.splitter = splitter;
    }

    static InputPump start(StoppableInput input, InputSplitter splitter, RdsSocket socket, RdsAddress destination) {
        InputPump pump = new InputPump(input, splitter);
        Thread thread = new Thread(() -> pump.run(socket, destination), "rds-input");
        thread.setDaemon(true);
        thread.start();
        return pump;
    }

    /** Returns whether it holds a datagram that the socket has not yet accepted. */
    boolean isSending() {
        return sending;
    }

    /** Waits for the pump to finish, and returns whether it has. */
    boolean awaitEnd(Duration timeout) throws InterruptedException {
        return ended.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Returns an error suffix that describes the input that a signal left unsent, or "" if there is none. */
    String leftOver() {
        if (ended.getCount() > 0 || input.end() == StoppableInput.End.CUT) {
            return "; the rest of the input was not sent";
        }
        return unfinishedBytes > 0
                ? "; an unfinished line of " + Terminal.count(unfinishedBytes, "byte") + " was not sent"
                : "";
    }

    /** Rethrows the failure that stopped the pump early, if any. */
    void rethrowFailure() throws Exception {
        Exception thrown = failure;
        if (thrown != null) {
            throw thrown;
        }
    }

    private void run(RdsSocket socket, RdsAddress destination) {
        try {
            for (ByteBuffer datagram = splitter.next(); datagram != null; datagram = splitter.next()) {
                if (splitter.endedMidLine() && input.end() != StoppableInput.End.WHOLE) {
                    unfinishedBytes = datagram.remaining(); // It would look like a whole line.
                    break;
                }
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
