package io.rds4j.ib.soft.engine;

import io.rds4j.ib.packet.RoceV2Icrc;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.soft.net.PacketPort.Outcome;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Builds, seals and sends a device's packets, one at a time. */
public final class PacketWriter {
    static final int MAX_MTU = 4096;
    static final int MAX_PACKET_BYTES = MAX_MTU + TransportHeaders.MAX_OVERHEAD_BYTES;

    private final PacketPort port;
    private final Consumer<IOException> onFailure;
    private final byte[] ip;
    private final int udpPort;
    private final ByteBuffer packet = ByteBuffer.allocateDirect(MAX_PACKET_BYTES);
    private final TransportHeaders headers = new TransportHeaders();
    private final RoceV2Icrc icrc = new RoceV2Icrc();

    PacketWriter(PacketPort port, Consumer<IOException> onFailure) {
        this.port = port;
        this.onFailure = onFailure;
        ip = port.address().getAddress().getAddress();
        udpPort = port.address().getPort();
    }

    /** Starts a packet. The caller sets the fields of the opcode's extension headers, and then sends it. */
    public TransportHeaders begin(int opcode, int destinationQp, long psn) {
        headers.opcode = opcode;
        headers.destinationQp = destinationQp;
        headers.psn = (int) psn & Psn.MASK;
        headers.solicited = false;
        headers.ackRequest = false;
        return headers;
    }

    public Outcome send(UdpDestination to) {
        writeHeaders(0);
        return transmit(to);
    }

    public Outcome send(UdpDestination to, byte[] payload) {
        packet.put(writeHeaders(payload.length), payload);
        return transmit(to);
    }

    public Outcome send(UdpDestination to, SoftRegion payload, int offset, int length) {
        payload.copyOut(offset, packet, writeHeaders(length), length);
        return transmit(to);
    }

    /** Returns where the payload goes. */
    private int writeHeaders(int payloadBytes) {
        headers.payloadLength = payloadBytes;
        return headers.write(packet.clear(), 0);
    }

    private Outcome transmit(UdpDestination to) {
        int bytes = headers.length();
        icrc.seal(packet, bytes, ip, udpPort, to.ip, to.socket.getPort());
        try {
            return port.send(packet.limit(bytes), to.socket);
        } catch (IOException failure) {
            // A firewall's refusal or a missing route may pass, so it is handled as any other loss.
            onFailure.accept(failure);
            return Outcome.SENT;
        }
    }
}
