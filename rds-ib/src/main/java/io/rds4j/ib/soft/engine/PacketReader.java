package io.rds4j.ib.soft.engine;

import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.RoceV2Icrc;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.DatagramQueuePair;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The packet that a device is handling. */
public final class PacketReader {
    private static final byte[] NO_HEADER = new byte[DatagramQueuePair.ROUTE_HEADER_BYTES];
    private static final byte UDP = 17;
    public final TransportHeaders headers = new TransportHeaders();

    /** One word over the longest packet, so that a longer one shows. */
    public final ByteBuffer bytes = ByteBuffer.allocateDirect(PacketWriter.MAX_PACKET_BYTES + Integer.BYTES);

    private final RoceV2Icrc icrc = new RoceV2Icrc();
    private final PacketPort port;
    private final byte[] localIp;
    private InetSocketAddress source;
    private byte[] sourceIp;
    private int length;

    PacketReader(PacketPort port) {
        this.port = port;
        source = port.address();
        localIp = source.getAddress().getAddress();
        sourceIp = localIp;
    }

    /** Takes the next packet, if there is one. */
    boolean next() throws IOException {
        InetSocketAddress from = port.receive(bytes.clear());
        if (from == null) {
            return false;
        }
        length = bytes.position();
        if (!from.equals(source)) {
            source = from;
            sourceIp = from.getAddress().getAddress();
        }
        return true;
    }

    /** Reads the headers, and returns what is wrong with the packet, if anything. */
    @Nullable
    DropReason parse() {
        if (length > PacketWriter.MAX_PACKET_BYTES) {
            return DropReason.BAD_LENGTH;
        }
        DropReason drop = headers.read(bytes, 0, length - Integer.BYTES);
        if (drop == DropReason.TRUNCATED) {
            return drop;
        }
        // A damaged packet is corrupt, whatever its headers now seem to say.
        return icrc.check(
                        bytes,
                        length,
                        sourceIp,
                        source.getPort(),
                        localIp,
                        port.address().getPort())
                ? drop
                : DropReason.BAD_ICRC;
    }

    public InetSocketAddress source() {
        return source;
    }

    public boolean isFrom(ConnectionParameters parameters) {
        return Arrays.equals(sourceIp, parameters.peer().ip)
                && (!parameters.soft()
                        || source.getPort() == parameters.peer().socket.getPort());
    }

    public void copyPayload(SoftRegion to, int offset) {
        to.copyIn(offset, bytes, headers.payloadAt, headers.payloadLength);
    }

    /** Writes the 40 bytes that begin a datagram's receive buffer, as far as a UDP socket shows them. */
    public void writeRouteHeader(ByteBuffer to, int offset) {
        int udpBytes = length + 8;
        ByteBuffer header = to.put(offset, NO_HEADER);
        if (sourceIp.length == 4) {
            header.put(offset + 20, (byte) 0x45).putShort(offset + 22, (short) (udpBytes + 20));
            header.put(offset + 29, UDP).put(offset + 32, sourceIp).put(offset + 36, localIp);
        } else {
            header.put(offset, (byte) 0x60).putShort(offset + 4, (short) udpBytes);
            header.put(offset + 6, UDP).put(offset + 8, sourceIp).put(offset + 24, localIp);
        }
    }

    /** Copies the payload to memory that may map a file, and returns false if the file could not take it. */
    public boolean tryCopyPayload(SoftRegion target, int offset) {
        try {
            copyPayload(target, offset);
            return true;
        } catch (InternalError fault) {
            MappedFiles.logFault(fault);
            return false;
        }
    }
}
