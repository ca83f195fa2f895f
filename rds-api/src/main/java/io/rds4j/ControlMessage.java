package io.rds4j;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * Typed data that goes with {@link RdsSocket#sendmsg} or comes with {@link RdsSocket#recvmsg}. Later releases may add
 * kinds, so a {@code switch} over them needs a default.
 */
public sealed interface ControlMessage {
    /** The kinds that a sender attaches to an {@link OutgoingMessage}. */
    sealed interface Outgoing extends ControlMessage {}

    /** The kinds that an {@link IncomingMessage} brings. */
    sealed interface Incoming extends ControlMessage {}

    /**
     * Asks for one {@link Receipt} for this datagram.
     *
     * @param token any value; the receipt repeats it
     */
    record ReceiptRequest(long token) implements Outgoing {}

    /**
     * A notification of what became of a datagram.
     *
     * @param token from the datagram's {@link ReceiptRequest}
     * @param outcome what became of it
     */
    record Receipt(long token, Delivery outcome) implements Incoming {}

    /**
     * A notification from the {@linkplain RdsSocket#setCongestionMonitor congestion monitor}.
     *
     * @param destination a destination that refused a send as congested, and is no longer congested
     */
    record CongestionUpdate(RdsAddress destination) implements Incoming {}

    /**
     * A notification from the {@linkplain RdsSocket#setPortMonitor port monitor}.
     *
     * @param destination where one or more datagrams were sent
     * @param outcome {@link Delivery#NO_SUCH_PORT}, or {@link Delivery#EXPIRED} if its node is gone
     */
    record PortGone(RdsAddress destination, Delivery outcome) implements Incoming {}

    /**
     * Comes with each datagram that arrived while {@linkplain RdsSocket#setTimestamps timestamps} were on.
     *
     * @param queuedAt the wall-clock time at which it was put in the socket's queue
     */
    record Timestamp(Instant queuedAt) implements Incoming {}

    /**
     * Comes with each datagram that arrived while {@linkplain RdsSocket#setLatencyTracing latency tracing} was on.
     *
     * @param toQueue from the start of the read that completed it until it was put in the socket's queue
     * @param inQueue from then until it was received
     */
    record ReceiveLatency(Duration toQueue, Duration inQueue) implements Incoming {}

    /**
     * Makes a region as {@link RdsSocket#getRegion} does, and sends its cookie. {@link OutgoingMessage#region} then gives
     * it. If the message is not queued, no region is left.
     *
     * @param buffer a direct buffer, whose remaining bytes become the region
     * @param options its rights, and when it ends
     */
    record RdmaMap(ByteBuffer buffer, Set<RegionOption> options) implements Outgoing {
        /** Copies the options. */
        public RdmaMap {
            options = Set.copyOf(options);
        }

        /** Takes the options one by one. */
        public RdmaMap(ByteBuffer buffer, RegionOption... options) {
            this(buffer, Set.copyOf(List.of(options)));
        }
    }

    /**
     * Hands over a cookie. The receiver gets this for an {@link RdmaMap} too.
     *
     * @param cookie of an open region of the sending socket
     */
    record RdmaDest(RdmaCookie cookie) implements Outgoing, Incoming {}

    /**
     * An operation on a region of the message's destination node. It is tried once, and ends in one {@link RdmaOutcome}.
     * A failure always brings an {@link RdmaStatus}, and success does with {@link RdmaFlag#NOTIFY}.
     *
     * <p>Operations to one node start in order, and each takes effect before any later datagram to that node arrives,
     * except that a read may still be running. It may then see later writes, unless those are fenced. An operation's
     * own datagram arrives only if the operation took effect. A {@linkplain RdmaOutcome#DROPPED dropped} operation may
     * have taken effect.
     */
    sealed interface Operation extends Outgoing {
        /** Returns the region's cookie. */
        RdmaCookie cookie();

        /** Returns where in the region it applies. */
        long offset();

        /** Returns the token that its {@link RdmaStatus} will carry. */
        long token();

        /** Returns its flags. */
        Set<RdmaFlag> flags();
    }

    /**
     * Reads or writes one range of a region, to or from the remaining bytes of each buffer in turn. The buffers'
     * positions move to their limits when the operation is queued, and the operation owns their bytes until it ends.
     * After a failure, any of the destination bytes may have changed. A device moves large direct buffers with no copy.
     *
     * @param direction which way the bytes go
     * @param buffers from 1 to {@link RdsSocket#MAX_RDMA_BUFFERS}, any of which may be empty. With no bytes at all, an
     *     RDMA adapter reports success whatever the cookie.
     */
    record RdmaArgs(
            Direction direction,
            RdmaCookie cookie,
            long offset,
            List<ByteBuffer> buffers,
            long token,
            Set<RdmaFlag> flags)
            implements Operation {
        /** Which way the bytes go. */
        public enum Direction {
            /** From the region. */
            READ,
            /** To the region. */
            WRITE
        }

        /** Copies the list and the flags. */
        public RdmaArgs {
            buffers = List.copyOf(buffers);
            flags = Set.copyOf(flags);
        }

        /** Makes a read with no flags. */
        public static RdmaArgs read(RdmaCookie cookie, long offset, ByteBuffer... into) {
            return new RdmaArgs(Direction.READ, cookie, offset, List.of(into), 0, Set.of());
        }

        /** Makes a write with no flags. */
        public static RdmaArgs write(RdmaCookie cookie, long offset, ByteBuffer... from) {
            return new RdmaArgs(Direction.WRITE, cookie, offset, List.of(from), 0, Set.of());
        }

        /** Returns a copy with this token and these flags. */
        public RdmaArgs with(long token, RdmaFlag... flags) {
            return new RdmaArgs(direction, cookie, offset, buffers, token, Set.copyOf(List.of(flags)));
        }
    }

    /**
     * Adds to an aligned 64-bit word. Its {@link RdmaStatus} has the old value.
     *
     * @param noCarryMask no carry leaves a bit that is set here, so that one word can hold several counters
     */
    record FetchAndAdd(RdmaCookie cookie, long offset, long addend, long noCarryMask, long token, Set<RdmaFlag> flags)
            implements Operation {
        /** Copies the flags. */
        public FetchAndAdd {
            flags = Set.copyOf(flags);
        }

        /** Makes one with no mask and no flags. */
        public static FetchAndAdd of(RdmaCookie cookie, long offset, long addend) {
            return new FetchAndAdd(cookie, offset, addend, 0, 0, Set.of());
        }

        /** Returns a copy with this mask. */
        public FetchAndAdd masked(long noCarryMask) {
            return new FetchAndAdd(cookie, offset, addend, noCarryMask, token, flags);
        }

        /** Returns a copy with this token and these flags. */
        public FetchAndAdd with(long token, RdmaFlag... flags) {
            return new FetchAndAdd(cookie, offset, addend, noCarryMask, token, Set.copyOf(List.of(flags)));
        }
    }

    /**
     * Replaces an aligned 64-bit word if it has the expected value. Its {@link RdmaStatus} has the old value either way.
     *
     * @param compareMask the bits that are compared
     * @param swapMask the bits that are replaced
     */
    record CompareAndSwap(
            RdmaCookie cookie,
            long offset,
            long expected,
            long value,
            long compareMask,
            long swapMask,
            long token,
            Set<RdmaFlag> flags)
            implements Operation {
        /** Copies the flags. */
        public CompareAndSwap {
            flags = Set.copyOf(flags);
        }

        /** Makes one for the whole word, with no flags. */
        public static CompareAndSwap of(RdmaCookie cookie, long offset, long expected, long value) {
            return new CompareAndSwap(cookie, offset, expected, value, -1, -1, 0, Set.of());
        }

        /** Returns a copy with these masks. */
        public CompareAndSwap masked(long compareMask, long swapMask) {
            return new CompareAndSwap(cookie, offset, expected, value, compareMask, swapMask, token, flags);
        }

        /** Returns a copy with this token and these flags. */
        public CompareAndSwap with(long token, RdmaFlag... flags) {
            return new CompareAndSwap(
                    cookie, offset, expected, value, compareMask, swapMask, token, Set.copyOf(List.of(flags)));
        }
    }

    /**
     * A notification that an {@link Operation} has ended, and that its buffers are free. It does not say that the operation's
     * datagram was delivered.
     *
     * @param token from the operation
     * @param outcome how it ended
     * @param oldValue the word before an atomic that succeeded, and otherwise 0
     */
    record RdmaStatus(long token, RdmaOutcome outcome, long oldValue) implements Incoming {}
}
