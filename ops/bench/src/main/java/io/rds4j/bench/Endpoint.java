package io.rds4j.bench;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** One end of a contender's conversation. One thread uses it, and a process has only one, so calls to it inline. */
interface Endpoint extends Closeable {
    /** Returns what the other end's {@link #connect} needs. */
    String address() throws IOException;

    /** Both ends call this at about the same time. */
    void connect(Role role, String peer) throws IOException;

    /** Sends a message, though perhaps not before {@link #flush}. */
    void send(ByteBuffer message) throws IOException;

    default void sendBatch(ByteBuffer[] messages) throws IOException {
        for (ByteBuffer message : messages) {
            send(message);
        }
    }

    default void flush() throws IOException {}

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

    /** Waits for a message and copies it. */
    void receive(ByteBuffer into) throws IOException;

    /** Waits for at least one message, and returns how many it copied. */
    default int receiveBatch(ByteBuffer[] into) throws IOException {
        receive(into[0]);
        return 1;
    }
}
