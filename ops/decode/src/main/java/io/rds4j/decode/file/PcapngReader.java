package io.rds4j.decode.file;

import io.rds4j.decode.model.Span;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The block format. Each section has its own byte order and interfaces, and each interface its own link and clock. */
final class PcapngReader implements CaptureReader {
    static final int SECTION = 0x0A0D0D0A;

    private static final int INTERFACE = 1;
    private static final int OLD_PACKET = 2;
    private static final int SIMPLE_PACKET = 3;
    private static final int PACKET = 6;
    private static final int BYTE_ORDER_MAGIC = 0x1A2B3C4D;
    private static final int OPTION_END = 0;
    private static final int OPTION_RESOLUTION = 9;
    private static final int OPTION_OFFSET = 14;

    /** The type, and the length at both ends. */
    private static final int FRAME_BYTES = 12;

    private static final int MAX_BLOCK_BYTES = 16 << 20;
    private static final int MAX_INTERFACES = 1 << 16;
    private static final BigInteger NANOS_PER_SECOND = BigInteger.TEN.pow(9);

    private final CaptureInput in;
    private final List<Interface> interfaces = new ArrayList<>();
    private long bodyEnd;

    PcapngReader(CaptureInput in) {
        this.in = in;
    }

    @Override
    public @Nullable Captured next() throws IOException {
        while (!in.isAtEnd()) {
            Captured packet = readBlock();
            if (packet != null) return packet;
        }
        return null;
    }

    private @Nullable Captured readBlock() throws IOException {
        adoptByteOrder(ByteBuffer.wrap(in.peek(FRAME_BYTES)));
        ByteBuffer header = in.fields(8);
        int length = header.getInt(4);
        if (length < FRAME_BYTES || length > MAX_BLOCK_BYTES || length % 4 != 0) {
            throw in.damaged("a block's length, " + Integer.toUnsignedString(length) + ", is not a multiple of 4 from "
                    + FRAME_BYTES + " to " + MAX_BLOCK_BYTES);
        }
        bodyEnd = in.offset() + length - FRAME_BYTES;
        Captured packet = null;
        int type = header.getInt(0);
        switch (type) {
            case SECTION -> readSection();
            case INTERFACE -> readInterface();
            case PACKET, OLD_PACKET -> packet = readPacket(type);
            case SIMPLE_PACKET -> packet = readSimplePacket();
            default -> {} // Names, statistics and the like.
        }
        in.skipTo(bodyEnd);
        if (in.fields(4).getInt() != length) throw in.damaged("a block's two lengths differ");
        return packet;
    }

    /** A section's length comes before the mark that says how to read it. */
    private void adoptByteOrder(ByteBuffer start) throws IOException {
        if (start.limit() < FRAME_BYTES) {
            in.skipTo(in.offset() + FRAME_BYTES); // No block is this short, so this reports the cut.
        } else if (start.getInt(0) == SECTION) {
            boolean big = start.getInt(8) == BYTE_ORDER_MAGIC;
            if (!big && start.getInt(8) != Integer.reverseBytes(BYTE_ORDER_MAGIC)) {
                throw in.damaged("a section has no byte-order mark");
            }
            in.order(big ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        }
    }

    private void readSection() throws IOException {
        int version = body(16).getChar(4);
        if (version != 1) throw new CaptureException("pcapng version " + version + " is not supported");
        interfaces.clear();
    }

    private void readInterface() throws IOException {
        if (interfaces.size() == MAX_INTERFACES) throw in.damaged("more than " + MAX_INTERFACES + " interfaces");
        ByteBuffer fixed = body(8);
        int resolution = 6;
        long offsetSeconds = 0;
        while (in.offset() < bodyEnd) {
            ByteBuffer option = body(4);
            int code = option.getChar(0);
            int length = option.getChar(2);
            if (code == OPTION_END) break;
            ByteBuffer value = body((length + 3) & ~3);
            if (code == OPTION_RESOLUTION && length == 1) resolution = value.get(0);
            if (code == OPTION_OFFSET && length == 8) offsetSeconds = value.getLong(0);
        }
        BigInteger ticksPerSecond = (resolution < 0 ? BigInteger.TWO : BigInteger.TEN).pow(resolution & 0x7F);
        interfaces.add(new Interface(fixed.getChar(0), fixed.getInt(4), ticksPerSecond, offsetSeconds));
    }

    private Captured readPacket(int type) throws IOException {
        ByteBuffer fixed = body(20);
        Interface source = find(type == OLD_PACKET ? fixed.getChar(0) : fixed.getInt(0));
        long nanos = source.nanos(fixed.getInt(4), fixed.getInt(8));
        return new Captured(source.linkType, nanos, packet(fixed.getInt(12), fixed.getInt(16)));
    }

    private Captured readSimplePacket() throws IOException {
        Interface source = find(0);
        int original = body(4).getInt();
        boolean snapped = source.snapLength != 0 && Integer.compareUnsigned(original, source.snapLength) > 0;
        return new Captured(
                source.linkType, Captured.NO_TIME, packet(snapped ? source.snapLength : original, original));
    }

    private Span packet(int captured, int original) throws IOException {
        requireInBlock(Integer.toUnsignedLong(captured));
        return in.packet(captured, original);
    }

    private ByteBuffer body(int count) throws IOException {
        requireInBlock(count);
        return in.fields(count);
    }

    private void requireInBlock(long count) throws CaptureException {
        if (count > bodyEnd - in.offset()) throw in.damaged("a block is too short for its next " + count + " bytes");
    }

    private Interface find(int id) throws CaptureException {
        if (id < 0 || id >= interfaces.size()) {
            throw in.damaged("a packet names interface " + Integer.toUnsignedString(id) + ", which is not described");
        }
        return interfaces.get(id);
    }

    private record Interface(int linkType, int snapLength, BigInteger ticksPerSecond, long offsetSeconds) {
        long nanos(int high, int low) {
            BigInteger ticks = new BigInteger(
                    1, ByteBuffer.allocate(8).putInt(high).putInt(low).array());
            return ticks.multiply(NANOS_PER_SECOND).divide(ticksPerSecond).longValue() + offsetSeconds * 1_000_000_000;
        }
    }
}
