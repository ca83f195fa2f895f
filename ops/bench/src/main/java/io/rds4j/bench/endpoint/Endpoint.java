package io.rds4j.bench.endpoint;

import java.io.IOException;
import java.nio.ByteBuffer;

/** One end of a contender's conversation. A process has only one, so calls to it inline, and it ends with the process. */
public interface Endpoint {
    /** The most messages in one batch call, or between two flushes. */
    int BATCH = 256;

    int SMALL_BYTES = 64;
    int LARGE_BYTES = 64 << 10;
    int READ_BYTES = 1 << 20;

    /** Returns the ports that it listens on, with commas between. */
    String ports() throws IOException;

    /** Both ends call this at about the same time. */
    void connect(String peerPorts) throws IOException;

    /** Copies a message and sends it, though perhaps not before {@link #flush}. */
    void send(ByteBuffer message) throws IOException;

    default void sendBatch(ByteBuffer[] messages) throws IOException {
        for (ByteBuffer message : messages) {
            send(message);
        }
    }

    /** Returns how many peers the other end stands for. */
    default int peers() {
        return 1;
    }

    default void sendTo(int peer, ByteBuffer message) throws IOException {
        send(message);
    }

    default void flush() throws IOException {}

    /** Runs a sending loop, on the thread where this contender is meant to send. */
    default void drive(Step step) throws IOException {
        while (step.run()) {
            // The step does all the work.
        }
    }

    /** Waits until the sink has taken at least one more message, and returns whether that ended the run. */
    boolean receive() throws IOException;

    /** As {@link #receive}, through the contender's batch call. */
    default boolean receiveBatch() throws IOException {
        return receive();
    }

    /** Does any background work needed between runs, and returns whether this contender has such work. */
    default boolean rest() {
        return false;
    }

    /** Lets the other end {@link #fetch} a buffer until the deadline, and returns when it has finished. */
    default void offer(ByteBuffer source, long endNanos) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Fills a buffer from the other end's until about the deadline, and returns how many times. */
    default long fetch(ByteBuffer into, long endNanos) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Returns its remote procedure calls, whose server expects a pattern in each bulk argument that it checks. */
    default RpcCalls calls(byte[] pattern) throws IOException {
        throw new UnsupportedOperationException();
    }

    /** Returns how often it has called an RDMA adapter. */
    default VerbsCalls verbsCalls() {
        return new VerbsCalls(0, 0);
    }

    /** Calls that hand work to an adapter, and calls that poll it. */
    record VerbsCalls(long posts, long polls) {}

    /** Sends a few messages, and returns whether there are more. */
    interface Step {
        boolean run() throws IOException;
    }
}
