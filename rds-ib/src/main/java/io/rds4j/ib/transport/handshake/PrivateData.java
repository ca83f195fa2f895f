package io.rds4j.ib.transport.handshake;

import io.rds4j.core.wire.ProtocolViolation;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * The block that Linux RDS exchanges while it connects. Each address has 4 or 16 bytes.
 *
 * <pre>
 * sender's address, peer's address, major (1), minor (1), mask of minors (2), TOS (1), reserved (3),
 * ack (8), credits (4), padding (4)
 * </pre>
 *
 * We send no ack, and no credits, which turns flow control off. Every version here has the same data format.
 */
public final class PrivateData {

    private static final int BYTES_AFTER_ADDRESSES = 24;
    private static final int MINOR_MASK = 2;
    private static final int TOS = 4;
    private static final int SUPPORTED_MINORS = 0b11;
    /** A bit in the mask of minors, of which a kernel reads only those that it knows. */
    private static final int HAS_SECRET = 0x8000;

    private static final int VERSION_3_1 = 0x0301;
    private static final int VERSION_4_0 = 0x0400;
    private static final int VERSION_4_1 = 0x0401;

    private PrivateData() {}

    public static byte[] request(InetAddress local, InetAddress remote, int typeOfService) {
        return encode(local, remote, VERSION_3_1, SUPPORTED_MINORS, typeOfService);
    }

    /** Returns a request which also says that we can prove a cluster secret, should the peer be no kernel. */
    public static byte[] requestOfferingSecret(InetAddress local, InetAddress remote, int typeOfService) {
        return encode(local, remote, VERSION_3_1, SUPPORTED_MINORS | HAS_SECRET, typeOfService);
    }

    static boolean offersSecret(InetAddress local, byte[] request) {
        return (fields(local, request).getChar(MINOR_MASK) & HAS_SECRET) != 0;
    }

    public static int typeOfService(InetAddress local, byte[] request) {
        return fields(local, request).get(TOS) & 0xFF;
    }

    /**
     * Returns the block that accepts a request.
     *
     * @throws ProtocolViolation if it must be rejected
     */
    public static byte[] answer(InetAddress local, InetAddress remote, byte[] request) throws ProtocolViolation {
        ByteBuffer fields = fields(local, request);
        int version = agree(fields.getChar(0), fields.getChar(MINOR_MASK) & SUPPORTED_MINORS);
        return encode(local, remote, version, SUPPORTED_MINORS, typeOfService(local, request));
    }

    private static int agree(int version, int sharedMinors) throws ProtocolViolation {
        int major = version >> Byte.SIZE;
        if (version == VERSION_3_1) {
            return VERSION_3_1;
        }
        if (major == 4 && sharedMinors != 0) {
            return sharedMinors > 1 ? VERSION_4_1 : VERSION_4_0;
        }
        if (major == 0) {
            return VERSION_4_0;
        }
        throw unsupported(version);
    }

    /** Checks the block with which a peer accepted our request. */
    public static void checkAnswer(InetAddress local, byte[] answer) throws ProtocolViolation {
        int version = fields(local, answer).getChar(0);
        if (version < VERSION_3_1) {
            throw unsupported(version);
        }
    }

    /** Returns zeros. A kernel reads them as an integer in its own byte order, and never retries if that is above 1. */
    public static byte[] rejection() {
        return new byte[Integer.BYTES];
    }

    private static ProtocolViolation unsupported(int version) {
        return new ProtocolViolation(
                "RDS version " + (version >> Byte.SIZE) + "." + (version & 0xFF) + " is not supported");
    }

    /** Returns what follows the addresses. RDMA-CM pads with zeros, so a short block reads as if it had too. */
    private static ByteBuffer fields(InetAddress local, byte[] block) {
        int addresses = 2 * local.getAddress().length;
        return ByteBuffer.wrap(Arrays.copyOf(block, addresses + BYTES_AFTER_ADDRESSES))
                .slice(addresses, BYTES_AFTER_ADDRESSES);
    }

    private static byte[] encode(InetAddress local, InetAddress remote, int version, int minors, int typeOfService) {
        return ByteBuffer.allocate(local.getAddress().length + remote.getAddress().length + BYTES_AFTER_ADDRESSES)
                .put(local.getAddress())
                .put(remote.getAddress())
                .putChar((char) version)
                .putChar((char) minors)
                .put((byte) typeOfService)
                .array();
    }
}
