package io.rds4j.decode.rds;

import io.rds4j.core.transport.Transport;
import io.rds4j.core.wire.Header;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.PacketEnds;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.model.UpperProtocol;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.transport.handshake.SecretRequest;
import io.rds4j.ib.transport.ring.Fragment;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** RDS on a reliable connection. Each SEND is one fragment: the frame's header again, then up to 4096 bytes. */
public final class RdsOverVerbs implements UpperProtocol {
    /** Node ports vary, but the private data starts with the request's two addresses, or else proves the cluster secret. */
    @Override
    public boolean recognisesRequest(int port, IpCmHeader request) {
        byte[] source = request.source().getAddress();
        byte[] addresses = ByteBuffer.allocate(2 * source.length)
                .put(source)
                .put(request.destination().getAddress())
                .array();
        return port == Transport.KERNEL_RDMA_IPV4_PORT
                || port == Transport.KERNEL_PORT
                || SecretRequest.read(request.userData()) != null
                || Arrays.equals(addresses, Arrays.copyOf(request.userData(), addresses.length));
    }

    @Override
    public boolean recognisesSend(Span payload) {
        ByteBuffer bytes = payload.bytes();
        return payload.captured() >= Header.BYTES
                && Header.checksum(bytes, 0) != 0
                && RdsHeaders.passesChecksum(bytes, 0)
                && (RdsHeaders.isPlausible(bytes, 0) || RdsHeaders.isAckOnly(bytes, 0));
    }

    @Override
    public void describePrivateData(IpCmHeader request, byte[] data, Line line) {
        SecretRequest secret = SecretRequest.read(data);
        if (secret != null) {
            line.part("RDS").word(secret.isProof() ? "secret-proof" : "secret-ask");
            line.number("tos", secret.typeOfService())
                    .field("challenge", HexFormat.of().formatHex(secret.challenge()));
            return;
        }
        int size = request.source().getAddress().length;
        ByteBuffer fields = ByteBuffer.wrap(data).slice(2 * size, 24);
        line.part("RDS").field("version", (fields.get(0) & 0xFF) + "." + (fields.get(1) & 0xFF));
        line.field("from", PacketEnds.address(Arrays.copyOfRange(data, 0, size)));
        line.field("to", PacketEnds.address(Arrays.copyOfRange(data, size, 2 * size)));
        line.hex("minors", fields.getChar(2)).number("tos", fields.get(4) & 0xFF);
        line.number("ack", fields.getLong(8)).number("credits", Integer.toUnsignedLong(fields.getInt(16)));
    }

    @Override
    public SendReader newReader(boolean fromStart) {
        return new Fragments(fromStart);
    }

    /** A fragment has no offset, so its number is known only by counting from the start of its frame. */
    private static final class Fragments implements SendReader {
        private @Nullable RdsFrame frame;

        /** Whether {@link #frame} was seen from its start, or, between frames, whether the next one will be. */
        private boolean counting;

        /** Whether the SEND in progress belongs to {@link #frame}. */
        private boolean inFragment;

        // The latest fragment's number, from 1, and where its data starts in the frame's payload.
        private int number;
        private int fragmentAt;

        Fragments(boolean fromStart) {
            counting = fromStart;
        }

        @Override
        public void read(Span payload, boolean startsSend, boolean endsSend, Line line) {
            if (startsSend) {
                begin(payload, line);
            } else if (inFragment && frame != null) {
                add(frame, payload, line.part("RDS continued"));
                if (counting) frame.describeBody(line);
            }
            if (endsSend && inFragment && frame != null) end(frame, line);
        }

        private void begin(Span payload, Line line) {
            inFragment = false;
            if (payload.captured() < Header.BYTES) {
                if (payload.length() < Header.BYTES) line.report(Finding.MALFORMED_RDS);
                loseTrack();
                return;
            }
            ByteBuffer header = payload.bytes();
            boolean sound = RdsHeaders.hasLegalLength(header, 0) && RdsHeaders.passesChecksum(header, 0);
            if (!sound || RdsHeaders.isAckOnly(header, 0)) {
                // An ack may come between the fragments of a frame.
                RdsText.describeHeader(header, line);
                if (!sound) loseTrack();
                return;
            }
            boolean several = Header.length(header, 0) > Fragment.PAYLOAD_BYTES;
            if (frame == null || !frame.matches(header)) {
                counting |= frame != null || !several;
                frame = new RdsFrame(header);
                number = 0;
            }
            number++;
            fragmentAt = frame.received();
            // Only a first fragment has a control frame's type after its header.
            RdsText.describeHeader(counting && number == 1 ? header : header.slice(0, Header.BYTES), line);
            if (several) line.field("fragment", counting ? Integer.toString(number) : "?");
            inFragment = true;
            add(frame, payload.from(Header.BYTES), line);
            if (counting) frame.describeBody(line);
        }

        private void loseTrack() {
            frame = null;
            counting = false;
        }

        private static void add(RdsFrame current, Span data, Line line) {
            if (data.length() > current.remaining()) {
                line.report(Finding.MALFORMED_RDS);
                current.skip(current.remaining());
            } else {
                current.add(data);
            }
        }

        private void end(RdsFrame current, Line line) {
            inFragment = false;
            int size = current.received() - fragmentAt;
            if (current.remaining() > 0 && (size == Fragment.PAYLOAD_BYTES || size == Fragment.FITTED_PAYLOAD_BYTES)) {
                if (counting) line.number("to-come", current.remaining());
                return;
            }
            // Only a frame's last fragment may be short.
            if (current.remaining() > 0 && counting) line.report(Finding.MALFORMED_RDS);
            frame = null;
            counting = true;
        }
    }
}
