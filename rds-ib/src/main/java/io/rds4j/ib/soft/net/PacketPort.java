package io.rds4j.ib.soft.net;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A bound datagram socket that never blocks. One thread uses it at a time, apart from its waiters. */
public interface PacketPort extends AutoCloseable {
    InetSocketAddress address();

    /** Sends the buffer's remaining bytes as one packet. */
    Outcome send(ByteBuffer packet, InetSocketAddress to) throws IOException;

    /** Puts the next packet, or as much as fits, at the buffer's position and returns its source, or returns null. */
    @Nullable
    InetSocketAddress receive(ByteBuffer packet) throws IOException;

    /** Returns how many packets with this much payload can wait to be received. */
    int capacity(int payloadBytes);

    /**
     * Returns the MTU of the interface that leads to an address.
     *
     * @throws IOException if there is no route
     */
    int linkMtu(InetAddress remote) throws IOException;

    /** Returns the MTU of the interface that has the port's address. */
    int linkMtu() throws IOException;

    Health health();

    /** Makes one more way to wait for packets. */
    Waiter newWaiter() throws IOException;

    @Override
    void close();

    /** How an attempt to send ended. */
    enum Outcome {
        /** It is on its way, or lost. */
        SENT,
        /** The socket is full. */
        BLOCKED,
        /** The route does not carry packets of that size. */
        TOO_LONG
    }

    /** The state of the interface that has the port's address. */
    enum Health {
        UP,
        DOWN,
        ADDRESS_GONE
    }

    /** Lets one thread wait while others use the port. It must be closed before its port. */
    interface Waiter extends AutoCloseable {
        /** Blocks until a packet may be there, {@link #wake} is called or the time passes. Zero is no limit. */
        void await(long millis);

        /** Ends the current wait, or else the next. Any thread may call it, even after close. */
        void wake();

        @Override
        void close();
    }
}
