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

/** Sends the input from a thread of its own, since a read of standard input cannot be timed. */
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

    /** Returns whether it has sent all that it ever will. */
    boolean awaitEnd(Duration timeout) throws InterruptedException {
        return ended.await(timeout.toNanos(), TimeUnit.NANOSECONDS);
    }

    /** Returns the end of an error that tells of input that a signal kept from the socket, or nothing if there is none. */
    String leftOver() {
        if (ended.getCount() > 0 || input.end() == StoppableInput.End.CUT) {
            return "; the rest of the input was not sent";
        }
        return unfinishedBytes > 0
                ? "; an unfinished line of " + Terminal.count(unfinishedBytes, "byte") + " was not sent"
                : "";
    }

    /** Throws what ended it before the end of the input, if anything did. */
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
                    unfinishedBytes = datagram.remaining(); // The receiver would take it for a whole one.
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
