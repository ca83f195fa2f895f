package io.rds4j.cli.stress;

import io.rds4j.cli.stress.wire.JsonOptions;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.StressException;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedSelectorException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;

/** The TCP stream that starts and ends a run. */
final class ControlStream implements Closeable {
    enum State {
        OPEN,
        /** The peer sent a byte, which asks for a stop. */
        STOPPED,
        /** The peer closed it, or died. */
        CLOSED
    }

    private interface Decoder<T> {
        T read(InputStream in) throws IOException;
    }

    /** The go byte by which a passive side agrees to the JSON exchange. */
    private static final byte JSON_GO = 97;

    private final SocketChannel channel;
    private final Socket socket;
    private final Selector selector;
    private final String peer;
    private volatile State state = State.OPEN;

    ControlStream(SocketChannel channel) throws IOException {
        this.channel = channel;
        socket = channel.socket();
        peer = socket.getInetAddress().getHostAddress();
        socket.setTcpNoDelay(true);
        selector = Selector.open();
    }

    /** Sends the block in one write, because the real tool treats a short read as a short block. */
    void sendOptions(Options options) throws StressException {
        write(options.encode(), "the options block");
    }

    Options readOptions(Duration limit) throws IOException {
        return read("the options block", Options::read, limit);
    }

    /** Plays the passive side of the JSON exchange, which has go bytes of its own. Returns the keys that we declined. */
    List<String> answerJson(Duration limit) throws IOException {
        awaitGo(limit);
        write(new byte[] {JSON_GO}, "the go byte");
        JsonOptions options = read("the JSON", JsonOptions::new, limit);
        write(options.answer(), "the JSON");
        return options.unsupported;
    }

    void sendGo() throws StressException {
        write(new byte[1], "the go byte");
    }

    void awaitGo(Duration limit) throws StressException {
        TimedInput in = new TimedInput(limit);
        if (in.read() < 0) {
            throw new StressException(
                    in.timedOut
                            ? "no go byte came from " + peer + " within " + Timing.describe(limit)
                            : peer + " closed the control stream before its go byte; its own output says why");
        }
    }

    /** Watches for the end, on a thread that lasts until then. */
    void watch(Runnable onEnd) throws IOException {
        channel.configureBlocking(false);
        channel.register(selector, SelectionKey.OP_READ);
        Thread watcher = new Thread(
                () -> {
                    try {
                        while (poll() == State.OPEN) {
                            selector.select(ready -> {});
                        }
                    } catch (IOException | ClosedSelectorException closed) {
                        state = State.CLOSED;
                    }
                    onEnd.run();
                },
                "rds-stress-control");
        watcher.setDaemon(true);
        watcher.start();
    }

    /** Returns what the watcher has seen. */
    State state() {
        return state;
    }

    /** Reads the stream's state now, since the watcher thread may lag. */
    synchronized State poll() {
        try {
            int bytes = state == State.OPEN ? channel.read(ByteBuffer.allocate(1)) : 0;
            if (bytes != 0) {
                state = bytes < 0 ? State.CLOSED : State.STOPPED;
            }
        } catch (IOException reset) {
            state = State.CLOSED;
        }
        return state;
    }

    /** Ends the run. For an early end it first sends a byte, which tells the passive side that this is not a crash. */
    void end(boolean early) throws IOException {
        try {
            channel.write(ByteBuffer.allocate(early ? 1 : 0));
        } catch (IOException gone) {
            // The peer has ended it already.
        }
        close();
    }

    @Override
    public void close() throws IOException {
        try (channel) {
            selector.close();
        }
    }

    private <T> T read(String what, Decoder<T> decoder, Duration limit) throws IOException {
        TimedInput in = new TimedInput(limit);
        try {
            return decoder.read(in);
        } catch (StressException refused) {
            String why = in.timedOut ? " is not complete after " + Timing.describe(limit) : " is refused";
            throw new StressException(what + " from " + peer + why + ": " + refused.getMessage(), refused);
        }
    }

    private void write(byte[] bytes, String what) throws StressException {
        try {
            socket.getOutputStream().write(bytes);
        } catch (IOException failure) {
            throw new StressException("cannot send " + what + " to " + peer + ": " + failure.getMessage(), failure);
        }
    }

    /** Reads the stream with a deadline. A timeout or a reset appears as the end of the stream. */
    @SuppressWarnings("InputStreamSlowMultibyteRead") // It carries about a kilobyte at most.
    private final class TimedInput extends InputStream {
        private final long deadline;
        boolean timedOut;

        TimedInput(Duration limit) {
            deadline = System.nanoTime() + limit.toNanos();
        }

        @Override
        public int read() {
            try {
                long millis = Duration.ofNanos(deadline - System.nanoTime()).toMillis();
                socket.setSoTimeout((int) Math.min(Integer.MAX_VALUE, Math.max(1, millis)));
                return socket.getInputStream().read();
            } catch (SocketTimeoutException silent) {
                timedOut = true;
                return -1;
            } catch (IOException reset) {
                return -1;
            }
        }
    }
}
