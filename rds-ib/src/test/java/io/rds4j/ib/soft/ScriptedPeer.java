package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.RoceV2Icrc;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.cm.CmMessages;
import io.rds4j.ib.soft.engine.Psn;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** A peer that a test drives packet by packet. Like Soft-RoCE, it sends from one port and listens on 4791. */
final class ScriptedPeer {
    static final int MTU = 256;
    static final int ID = 0x5151;
    static final int QP = 0x77;
    static final long GUID = 0x5054_00FF_FE00_0001L;

    /** The PSN that it expects first, so near the end that every test wraps. */
    static final int FIRST_PSN = 0xFF_FFFE;

    /** One packet that it received. */
    record Packet(TransportHeaders headers, ByteBuffer payload) {
        CmMessage message() {
            return CmMessage.parse(payload, 0, payload.limit());
        }
    }

    private final Fabric fabric;
    private final Side target;
    private final PacketPort in;
    private final PacketPort out;

    // From the target's REP.
    int targetId;
    int targetQp;
    int psn;

    ScriptedPeer(Fabric fabric, int host, Side target) throws IOException {
        this.fabric = fabric;
        this.target = target;
        in = fabric.network.bind(Fabric.host(host), DeviceQuery.ROCE_PORT);
        out = fabric.network.bind(Fabric.host(host), 0xC123);
    }

    CmMessage request(int port) {
        IpCmHeader header = new IpCmHeader(40_000, in.address().getAddress(), target.device.address(), new byte[0]);
        return CmMessages.request(0x1_0000_0001L, new CmMessages.Side(ID, GUID, QP, FIRST_PSN), port, header, MTU);
    }

    /** Gets as far as the REP. */
    CmMessage ask(Consumer<CmMessage> change) throws IOException {
        CmMessage request = request(target.listen(0).port());
        change.accept(request);
        send(request);
        target.awaitRequest();
        target.endpoint.accept(new byte[0], target);
        CmMessage reply = next().message();
        assertThat(reply.type()).isEqualTo(CmMessage.Type.REP);
        targetId = (int) reply.get(CmField.LOCAL_ID);
        targetQp = (int) reply.get(CmField.REP_QPN);
        psn = (int) reply.get(CmField.REP_STARTING_PSN);
        return reply;
    }

    void connect(Consumer<CmMessage> change) throws IOException {
        send(CmMessages.answer(CmMessage.Type.RTU, ask(change), ID));
        target.awaitEstablished();
    }

    void send(CmMessage message) throws IOException {
        sendRaw(build(message));
    }

    byte[] build(CmMessage message) {
        TransportHeaders headers = new TransportHeaders();
        headers.opcode = Opcode.UD_SEND;
        headers.destinationQp = headers.sourceQp = UdRules.GSI_QP;
        headers.queueKey = UdRules.GSI_QUEUE_KEY;
        return build(headers, message.bytes());
    }

    /** Sends a request, numbered from the connection's first. */
    void send(int opcode, int number, int payloadBytes, Consumer<TransportHeaders> fields) throws IOException {
        sendRaw(build(opcode, psn + number, payloadBytes, fields));
    }

    void send(int opcode, int number, int payloadBytes) throws IOException {
        send(opcode, number, payloadBytes, headers -> {});
    }

    /** Answers one of the target's packets, numbered from its first. */
    void answer(int opcode, int number, int syndrome, int payloadBytes) throws IOException {
        sendRaw(build(opcode, FIRST_PSN + number, payloadBytes, headers -> headers.syndrome = syndrome));
    }

    byte[] build(int opcode, int packetPsn, int payloadBytes, Consumer<TransportHeaders> fields) {
        TransportHeaders headers = new TransportHeaders();
        headers.opcode = opcode;
        headers.destinationQp = targetQp;
        headers.psn = packetPsn;
        headers.ackRequest = true;
        fields.accept(headers);
        byte[] payload = new byte[payloadBytes];
        Arrays.fill(payload, (byte) 'x');
        return build(headers, payload);
    }

    private byte[] build(TransportHeaders headers, byte[] payload) {
        headers.payloadLength = payload.length;
        ByteBuffer packet = ByteBuffer.allocate(headers.length());
        packet.put(headers.write(packet, 0), payload);
        return seal(packet.array());
    }

    byte[] seal(byte[] packet) {
        new RoceV2Icrc()
                .seal(
                        ByteBuffer.wrap(packet),
                        packet.length,
                        out.address().getAddress().getAddress(),
                        out.address().getPort(),
                        target.device.address().getAddress(),
                        target.device.udpPort());
        return packet;
    }

    void sendRaw(byte[] packet) throws IOException {
        out.send(ByteBuffer.wrap(packet), new InetSocketAddress(target.device.address(), target.device.udpPort()));
    }

    /** Returns all that the target sends before it would next repeat itself. */
    List<Packet> drain() throws IOException {
        fabric.pass(Duration.ofNanos(1));
        List<Packet> packets = new ArrayList<>();
        for (ByteBuffer bytes = ByteBuffer.allocate(8192); in.receive(bytes.clear()) != null; ) {
            byte[] packet = Arrays.copyOf(bytes.array(), bytes.position());
            TransportHeaders headers = Fabric.headersOf(packet);
            packets.add(new Packet(headers, ByteBuffer.wrap(packet).slice(headers.payloadAt, headers.payloadLength)));
        }
        return packets;
    }

    /** Returns the one packet that the target sends now. */
    Packet next() throws IOException {
        List<Packet> packets = drain();
        assertThat(packets).hasSize(1);
        return packets.get(0);
    }

    /** Checks that the target now sends one ack or NAK, for this request. */
    void expect(int syndrome, int number) throws IOException {
        TransportHeaders headers = next().headers;
        assertThat(List.of(headers.opcode, headers.syndrome, headers.psn))
                .containsExactly(Opcode.ACKNOWLEDGE, syndrome, (psn + number) & Psn.MASK);
    }

    /** Returns the numbers of the packets that the target now sends, counted from its first. */
    List<Integer> numbers() throws IOException {
        return drain().stream()
                .map(packet -> (packet.headers.psn - FIRST_PSN) & Psn.MASK)
                .toList();
    }
}
