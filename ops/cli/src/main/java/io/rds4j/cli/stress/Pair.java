package io.rds4j.cli.stress;

import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.StressException;
import io.rds4j.cli.stress.wire.StressHeader;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The protocol between one local and one remote task. It has no socket and reads no clock. Its state changes only when
 * a message is reported as sent, so a refused send uses no sequence number.
 */
final class Pair {
    /** Messages up to this one bring the connection up, and carry no RDMA. */
    private static final int LAST_PLAIN_SEQUENCE = 10;

    final int remoteTask;

    private final StressSide side;
    private final Options options;
    private final int localPort;
    private final int remotePort;
    private final int depth;
    private final long[] sentNanos;

    // By slot: what our outstanding requests asked for, and what the peer's did. Empty in a run with no RDMA.
    private final Transfer[] asked;
    private final Transfer[] owed;

    // A header has the low 32 bits of these.
    private long sent;
    private long received;

    private int oldestRequest;
    private int outstanding;
    private int nextAck;
    private int acksOwed;
    private int nextRdmaOp;

    Pair(StressSide side, int localTask, int remoteTask) {
        this.side = side;
        this.remoteTask = remoteTask;
        options = side.options();
        localPort = side.port(localTask);
        remotePort = side.port(remoteTask);
        depth = options.get(Field.DEPTH);
        sentNanos = new long[depth];
        asked = new Transfer[options.has(Field.RDMA_BYTES) ? depth : 0];
        Arrays.fill(asked, Transfer.NONE);
        owed = asked.clone();
        int alternating = remoteTask % 2 == 0 ? StressHeader.READ : StressHeader.WRITE;
        nextRdmaOp = options.has(Field.RDMA_MODE) ? options.get(Field.RDMA_MODE) : alternating;
    }

    boolean owesAck() {
        return acksOwed > 0;
    }

    /** Acks go first. */
    boolean mayRequest() {
        return acksOwed == 0 && outstanding < depth && side.sendsRequests();
    }

    int requestSlot() {
        return wrap(oldestRequest + outstanding);
    }

    int ackSlot() {
        return nextAck;
    }

    boolean nextRequestHasRdma() {
        return asked.length > 0 && sent > LAST_PLAIN_SEQUENCE;
    }

    /** Returns the RDMA part of the next request, with no cookie. */
    Transfer nextTransfer(long bufferAddress) {
        return new Transfer(nextRdmaOp, bufferAddress, 0, sent << 32 | Integer.toUnsignedLong(side.processId()), 0);
    }

    /** Returns the RDMA that must go with the next ack. */
    Transfer owedTransfer() {
        return owed.length == 0 ? Transfer.NONE : owed[nextAck];
    }

    /** Returns the RDMA of a slot's latest request. */
    Transfer askedTransfer(int slot) {
        return asked.length == 0 ? Transfer.NONE : asked[slot];
    }

    long sentNanos(int slot) {
        return sentNanos[slot];
    }

    /** Returns how long the oldest request has waited for its ack, or 0 if none waits. */
    long longestWaitNanos(long nowNanos) {
        return outstanding == 0 ? 0 : nowNanos - sentNanos[oldestRequest];
    }

    void writeRequest(ByteBuffer message, Transfer transfer) {
        write(message, StressHeader.REQUEST, requestSlot(), transfer);
    }

    /** {@code transfer} must have the cookie that the peer was given, even if the header omitted it. */
    void onRequestSent(Transfer transfer, long nowNanos) {
        int slot = requestSlot();
        sentNanos[slot] = nowNanos;
        if (asked.length > 0) {
            asked[slot] = transfer;
        }
        if (transfer.exists() && !options.has(Field.RDMA_MODE)) {
            nextRdmaOp = StressHeader.READ + StressHeader.WRITE - nextRdmaOp;
        }
        outstanding++;
        sent++;
    }

    void writeAck(ByteBuffer message) {
        write(message, StressHeader.ACK, nextAck, owedTransfer());
    }

    void onAckSent() {
        nextAck = wrap(nextAck + 1);
        acksOwed--;
        sent++;
    }

    /**
     * Checks a message from the remote task, and takes it.
     *
     * @param cookie the one that came beside it, or 0
     * @return whether it is a request
     */
    boolean accept(ByteBuffer message, int length, long cookie) throws StressException {
        if (length < StressHeader.OLD_BYTES) {
            throw mismatch("size", length, "at least " + StressHeader.OLD_BYTES);
        }
        int op = Byte.toUnsignedInt(message.get(StressHeader.OP));
        boolean request = op == StressHeader.REQUEST;
        if (!request && op != StressHeader.ACK) {
            throw mismatch("op", op, "1 or 2");
        }
        expect("size", length, options.get(request ? Field.REQUEST_BYTES : Field.ACK_BYTES));
        expect("sequence", Integer.toUnsignedLong(message.getInt(StressHeader.SEQUENCE)), received & 0xFFFF_FFFFL);
        expectAddress("sender's address", message.getInt(StressHeader.FROM_ADDRESS), side.peerAddress());
        expectAddress("receiver's address", message.getInt(StressHeader.TO_ADDRESS), side.address());
        expect("sender's port", message.getChar(StressHeader.FROM_PORT), remotePort);
        expect("receiver's port", message.getChar(StressHeader.TO_PORT), localPort);
        if (request) {
            acceptRequest(message, cookie);
        } else {
            acceptAck(message);
        }
        received++;
        return request;
    }

    private StressException failure(String problem) {
        return new StressException("message " + received + " from " + StressHeader.dotted(side.peerAddress()) + ":"
                + remotePort + " to port " + localPort + ": " + problem);
    }

    private void acceptRequest(ByteBuffer message, long cookie) throws StressException {
        if (!side.getsRequests() || acksOwed == depth) {
            throw mismatch(
                    "op", "1", "2, since " + (acksOwed == depth ? "every slot is in use" : "the run is one-way"));
        }
        int slot = wrap(nextAck + acksOwed);
        expect("slot", StressHeader.slot(message), slot);
        Transfer transfer = StressHeader.transfer(message);
        if (transfer.op() > (owed.length == 0 ? 0 : StressHeader.WRITE)) {
            throw mismatch("RDMA op", transfer.op(), owed.length == 0 ? "0" : "0, 1 or 2");
        }
        if (transfer.exists()) {
            expectRdmaSizes(message);
            if (transfer.offset() < 0) {
                throw mismatch("remote offset", Long.toUnsignedString(transfer.offset()), "less than 2^63");
            }
            transfer = cookie == 0 ? transfer : transfer.withCookie(cookie);
        }
        if (owed.length > 0) {
            owed[slot] = transfer.cookie() == 0 ? Transfer.NONE : transfer;
        }
        acksOwed++;
    }

    private void acceptAck(ByteBuffer message) throws StressException {
        if (outstanding == 0) {
            throw mismatch("op", "2", "1, since no request is outstanding");
        }
        expect("slot", StressHeader.slot(message), oldestRequest);
        Transfer transfer = askedTransfer(oldestRequest);
        int rdmaOp = Byte.toUnsignedInt(message.get(StressHeader.RDMA_OP));
        // From 2.1.1 on, a read with no fence goes with an empty datagram, and its ack repeats all but the op.
        if (rdmaOp != 0 || transfer.op() != StressHeader.READ || options.has(Field.FENCE)) {
            expect("RDMA op", rdmaOp, transfer.op());
        }
        if (transfer.exists()) {
            expectHex("buffer address", message.getLong(StressHeader.BUFFER_ADDRESS), transfer.address());
            expectHex("remote offset", message.getLong(StressHeader.REMOTE_OFFSET), transfer.offset());
            expectHex("RDMA pattern", message.getLong(StressHeader.PATTERN), transfer.pattern());
            expectHex("cookie", message.getLong(StressHeader.COOKIE), transfer.cookie());
            expectRdmaSizes(message);
        }
        oldestRequest = wrap(oldestRequest + 1);
        outstanding--;
    }

    private void write(ByteBuffer message, int op, int slot, Transfer transfer) {
        message.clear()
                .putInt(StressHeader.SEQUENCE, (int) sent)
                .putInt(StressHeader.FROM_ADDRESS, side.address())
                .putInt(StressHeader.TO_ADDRESS, side.peerAddress())
                .putChar(StressHeader.FROM_PORT, (char) localPort)
                .putChar(StressHeader.TO_PORT, (char) remotePort)
                .putChar(StressHeader.SLOT, (char) slot)
                .put(StressHeader.OP, (byte) op);
        StressHeader.putTransfer(message, transfer, options);
    }

    private int wrap(int slot) {
        return slot < depth ? slot : slot - depth;
    }

    private void expectRdmaSizes(ByteBuffer message) throws StressException {
        expect(
                "RDMA size",
                Integer.toUnsignedLong(message.getInt(StressHeader.RDMA_BYTES)),
                options.get(Field.RDMA_BYTES));
        expect(
                "RDMA buffer count",
                Integer.toUnsignedLong(message.getInt(StressHeader.RDMA_BUFFERS)),
                options.get(Field.RDMA_BUFFERS));
    }

    private void expect(String field, long actual, long expected) throws StressException {
        if (actual != expected) {
            throw mismatch(field, actual, expected);
        }
    }

    private void expectHex(String field, long actual, long expected) throws StressException {
        if (actual != expected) {
            throw mismatch(field, "0x" + Long.toHexString(actual), "0x" + Long.toHexString(expected));
        }
    }

    private void expectAddress(String field, int actual, int expected) throws StressException {
        if (actual != expected) {
            throw mismatch(field, StressHeader.dotted(actual), StressHeader.dotted(expected));
        }
    }

    private StressException mismatch(String field, Object actual, Object expected) {
        return failure(field + " is " + actual + ", expected " + expected);
    }
}
