package io.rds4j.core.wire;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The first frame that an rds4j node sends on a link.
 *
 * <pre>
 * type (1)  "rds4j" (5)  version (2)  features (8)  incarnation (16)  epoch (8)  echo (8)
 * type of service (1)  path (1)  verdict (1)  name (2 + n)  advertised address (2 + n)
 * anything that later versions add
 * </pre>
 *
 * @param epoch the acceptor's epoch for the dialler; 0 from the dialler, which does not yet know who will answer
 * @param echo the dialler's epoch as the acceptor remembers it, or 0
 * @param verdict 0, or why the acceptor refuses the link; see {@link #refusal}
 * @param advertised null for a node that only dials
 * @param features one bit each; unknown bits are ignored
 */
public record Hello(
        UUID incarnation,
        long epoch,
        long echo,
        LaneId lane,
        int verdict,
        String name,
        @Nullable NodeAddress advertised,
        long features) {
    /** The node emulates RDMA with control frames on a link that has no RDMA device. */
    public static final long STREAM_RDMA = 1;

    /** The node takes a {@link Bundle}. */
    public static final long BUNDLES = 2;

    /** The node has a cluster secret, and the frame ends in a challenge or a proof. */
    public static final long SECRET = 4;

    /** After the first map on a link, the node takes {@link Control#CONGESTION} frames too. */
    public static final long CONGESTION_CHANGES = 8;

    /** The node gives and takes {@link Credit}. Its maps then show only the ports whose input is shut down. */
    public static final long CREDIT = 16;

    /** The features that every node of this version has. */
    public static final long FEATURES = STREAM_RDMA | BUNDLES | CONGESTION_CHANGES | CREDIT;

    public static final int ACCEPTED = 0;
    public static final int NAME_IN_USE = 1;
    public static final int CLOSING = 2;
    public static final int TOO_MANY_PEERS = 3;
    public static final int NO_SUCH_PATH = 4;
    public static final int NOT_CERTIFIED = 5;
    public static final int SECRET_REQUIRED = 6;
    public static final int NO_SECRET = 7;
    public static final int WRONG_SECRET = 8;

    /** More than any hello that this version writes. */
    public static final int MAX_WRITTEN_BYTES = 1024;

    private static final int VERSION = 1;

    private static final int MAX_TEXT_BYTES = 512;
    private static final ByteBuffer MAGIC = ByteBuffer.wrap("rds4j".getBytes(StandardCharsets.US_ASCII));
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    /** Makes a hello with {@link #FEATURES}. */
    public Hello(
            UUID incarnation,
            long epoch,
            long echo,
            LaneId lane,
            int verdict,
            String name,
            @Nullable NodeAddress advertised) {
        this(incarnation, epoch, echo, lane, verdict, name, advertised, FEATURES);
    }

    public Hello withSecret() {
        return new Hello(incarnation, epoch, echo, lane, verdict, name, advertised, features | SECRET);
    }

    public boolean hasSecret() {
        return (features & SECRET) != 0;
    }

    public static boolean matches(ByteBuffer buffer, int at) {
        return Control.matches(buffer, at, Control.HELLO)
                && Header.length(buffer, at) > MAGIC.capacity()
                && buffer.slice(at + Header.BYTES + 1, MAGIC.capacity()).equals(MAGIC);
    }

    /** Reads a frame that {@link #matches}. The name that it returns is safe to log. */
    public static Hello read(ByteBuffer buffer, int at) throws ProtocolViolation {
        ByteBuffer in =
                buffer.slice(at + Header.BYTES, Header.length(buffer, at)).position(1 + MAGIC.capacity());
        try {
            // A later version speaks ours when it sees our hello.
            if (in.getChar() == 0) {
                throw new ProtocolViolation("a hello has version 0");
            }
            long features = in.getLong();
            UUID incarnation = new UUID(in.getLong(), in.getLong());
            long epoch = in.getLong();
            long echo = in.getLong();
            LaneId lane = LaneId.fromField(in.getChar());
            int verdict = in.get() & 0xFF;
            String name = getText(in);
            String advertised = getText(in);
            if (incarnation.equals(new UUID(0, 0))) {
                throw new ProtocolViolation("a hello has incarnation 0");
            }
            if (name.isEmpty()) {
                throw new ProtocolViolation("a hello has no name");
            }
            NodeAddress address = advertised.isEmpty() ? null : NodeAddress.parse(advertised);
            return new Hello(incarnation, epoch, echo, lane, verdict, name, address, features);
        } catch (BufferUnderflowException e) {
            throw new ProtocolViolation("a hello is cut short");
        } catch (InvalidAddressException e) {
            throw new ProtocolViolation("a hello advertises a " + e.getMessage());
        }
    }

    /** Appends this as a frame. */
    public void put(ByteBuffer out) {
        int at = Header.put(out, 0, 0, 0, 0, 0);
        out.put((byte) Control.HELLO)
                .put(MAGIC.duplicate())
                .putChar((char) VERSION)
                .putLong(features);
        out.putLong(incarnation.getMostSignificantBits()).putLong(incarnation.getLeastSignificantBits());
        out.putLong(epoch).putLong(echo).putChar((char) lane.toField()).put((byte) verdict);
        putText(out, name);
        putText(out, advertised == null ? "" : advertised.toString());
        Header.write(out, at, 0, out.position() - at - Header.BYTES, 0, 0, Header.CONG_BITMAP);
    }

    /** Says in words why a verdict refuses a link. */
    public static String refusal(int verdict) {
        return switch (verdict) {
            case NAME_IN_USE -> "the name is held by another node whose link has not ended";
            case CLOSING -> "the node is closing";
            case TOO_MANY_PEERS -> "the node has too many peers";
            case NO_SUCH_PATH -> "the node has no such path, or too many with this peer";
            case NOT_CERTIFIED -> "the certificate lacks the name or the advertised host";
            case SECRET_REQUIRED -> "the node demands a cluster secret";
            case NO_SECRET -> "the node has no cluster secret";
            case WRONG_SECRET -> "the node does not accept the cluster secret";
            default -> "reason " + verdict;
        };
    }

    /** Returns text with its control and format characters replaced, so that it is safe to log. */
    public static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll("?");
    }

    private static String getText(ByteBuffer in) throws ProtocolViolation {
        int length = in.getChar();
        if (length > MAX_TEXT_BYTES) {
            throw new ProtocolViolation("a hello has a text above " + MAX_TEXT_BYTES + " bytes");
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        String text = new String(bytes, StandardCharsets.UTF_8);
        if (UNPRINTABLE.matcher(text).find()) {
            throw new ProtocolViolation("a hello has a control character in its text");
        }
        return text;
    }

    private static void putText(ByteBuffer out, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        out.putChar((char) bytes.length).put(bytes);
    }
}
