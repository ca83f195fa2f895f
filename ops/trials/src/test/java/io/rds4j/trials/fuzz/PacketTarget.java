package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.PacketFraming;
import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.packet.Opcode;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A packet in each framing, and a CM message. A payload lies inside its packet, and a good packet can be written again. */
final class PacketTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) {
        for (PacketFraming framing : PacketFraming.values()) {
            ByteBuffer bytes = ByteBuffer.wrap(input.clone());
            IbPacket packet = new IbPacket();
            packet.read(framing, bytes, 0, input.length);
            // By steps, as the decoder does, so that a wrong CRC is no end.
            if (packet.readRoute(framing, bytes, 0, input.length) == null && packet.readTransport(bytes) == null) {
                assertThat(packet.transport.payloadLength).isBetween(0, input.length - packet.transport.payloadAt);
                readCm(bytes, packet.transport.payloadAt, packet.transport.payloadLength);
                assertThat(new IbPacket().read(framing, bytes, 0, packet.seal(bytes)))
                        .isNull();
            }
        }
        readCm(ByteBuffer.wrap(input), 0, input.length);
        IpCmHeader.parse(input);
    }

    private static void readCm(ByteBuffer bytes, int at, int length) {
        CmMessage message = CmMessage.parse(bytes, at, length);
        if (message != null && message.type() == CmMessage.Type.REQ) {
            IpCmHeader header = IpCmHeader.parse(message.getBytes(CmField.REQ_PRIVATE_DATA));
            if (header != null) {
                assertThat(IpCmHeader.parse(header.encode())).isNotNull();
            }
        }
    }

    @Override
    public List<byte[]> seeds() {
        InetAddress host = InetAddress.getLoopbackAddress();
        byte[] request = CmMessage.create(CmMessage.Type.REQ, 1)
                .setBytes(CmField.REQ_PRIVATE_DATA, new IpCmHeader(1, host, host, new byte[8]).encode())
                .bytes();
        List<byte[]> seeds = new ArrayList<>();
        for (PacketFraming framing : PacketFraming.values()) {
            IbPacket packet = new IbPacket();
            packet.framing = framing;
            packet.transport.opcode = Opcode.UD_SEND;
            packet.transport.payloadLength = request.length;
            seeds.add(FuzzTarget.written(
                    out -> out.put(packet.write(out, 0), request).position(packet.seal(out))));
        }
        return seeds;
    }
}
