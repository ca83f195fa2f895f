package io.rds4j.cli.stress.wire;

import java.nio.ByteBuffer;

/** The layout of the start of every message. Numbers are big-endian, and nothing is aligned. */
public final class StressHeader {
    public static final int BYTES = 63;

    /** The header of rds-tools 2.0 and of the 2.0.7 of 2011 lacks the last three bytes, which only --async uses. */
    public static final int OLD_BYTES = 60;

    public static final int SEQUENCE = 0;
    public static final int FROM_ADDRESS = 4;
    public static final int TO_ADDRESS = 8;
    public static final int FROM_PORT = 12;
    public static final int TO_PORT = 14;
    public static final int SLOT = 16;
    public static final int OP = 18;
    public static final int RDMA_OP = 19;
    public static final int BUFFER_ADDRESS = 20;
    public static final int REMOTE_OFFSET = 28;
    public static final int PATTERN = 36;
    public static final int COOKIE = 44;
    public static final int RDMA_BYTES = 52;
    public static final int RDMA_BUFFERS = 56;

    public static final int REQUEST = 1;
    public static final int ACK = 2;

    // What the responder does to the requester's memory. The RDMA mode has the same numbers.
    public static final int READ = 1;
    public static final int WRITE = 2;

    /**
     * The part of a request that asks for an RDMA, which its ack repeats.
     *
     * @param address meaningful only to the requester. The real tool uses the one in the ack as a pointer.
     */
    public record Transfer(int op, long address, long offset, long pattern, long cookie) {
        public static final Transfer NONE = new Transfer(0, 0, 0, 0, 0);

        public Transfer withCookie(long other) {
            return new Transfer(op, address, offset, pattern, other);
        }

        public boolean exists() {
            return op != 0;
        }
    }

    private StressHeader() {}

    public static void putTransfer(ByteBuffer message, Transfer transfer, Options options) {
        message.put(RDMA_OP, (byte) transfer.op)
                .putLong(BUFFER_ADDRESS, transfer.address)
                .putLong(REMOTE_OFFSET, transfer.offset)
                .putLong(PATTERN, transfer.pattern)
                .putLong(COOKIE, transfer.cookie)
                .putInt(RDMA_BYTES, transfer.exists() ? options.get(Field.RDMA_BYTES) : 0)
                .putInt(RDMA_BUFFERS, transfer.exists() ? options.get(Field.RDMA_BUFFERS) : 0);
    }

    public static Transfer transfer(ByteBuffer message) {
        int op = Byte.toUnsignedInt(message.get(RDMA_OP));
        return op == 0
                ? Transfer.NONE
                : new Transfer(
                        op,
                        message.getLong(BUFFER_ADDRESS),
                        message.getLong(REMOTE_OFFSET),
                        message.getLong(PATTERN),
                        message.getLong(COOKIE));
    }

    public static int slot(ByteBuffer message) {
        return message.getChar(SLOT);
    }

    public static String describe(ByteBuffer message) {
        int rdmaOp = message.get(RDMA_OP);
        return (message.get(OP) == REQUEST ? "request " : "ack ")
                + (int) message.getChar(FROM_PORT) + ">" + (int) message.getChar(TO_PORT)
                + " seq=" + Integer.toUnsignedString(message.getInt(SEQUENCE))
                + " slot=" + slot(message)
                + (rdmaOp == 0 ? "" : rdmaOp == READ ? " read" : " write");
    }

    public static String dotted(int address) {
        return (address >>> 24) + "." + (address >>> 16 & 0xFF) + "." + (address >>> 8 & 0xFF) + "." + (address & 0xFF);
    }
}
