package io.rds4j.decode.packet;

import static io.rds4j.ib.packet.Samples.gid;

import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;

/** Whole packets for tests. */
public final class Packets {
    private Packets() {}

    /** A packet with these addresses, whose transport headers are yet to be set. */
    public static IbPacket between(PacketFraming framing, String source, String destination) {
        IbPacket packet = new IbPacket();
        packet.framing = framing;
        packet.global.hopLimit = 64;
        System.arraycopy(gid(source), 0, packet.global.sourceGid, 0, 16);
        System.arraycopy(gid(destination), 0, packet.global.destinationGid, 0, 16);
        return packet;
    }

    /** Builds over junk and at an odd index, so that a byte which is not written shows. */
    public static byte[] build(IbPacket packet, byte[] payload) {
        packet.transport.payloadLength = payload.length;
        byte[] bytes = new byte[3 + packet.length()];
        Arrays.fill(bytes, (byte) 0xA5);
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        buffer.put(packet.write(buffer, 3), payload);
        return Arrays.copyOfRange(bytes, 3, packet.seal(buffer));
    }

    public static DropReason read(IbPacket into, PacketFraming framing, byte[] bytes) {
        return into.read(framing, ByteBuffer.wrap(bytes), 0, bytes.length);
    }

    public static byte[] payload(IbPacket parsed, byte[] bytes) {
        int at = parsed.transport.payloadAt;
        return Arrays.copyOfRange(bytes, at, at + parsed.transport.payloadLength);
    }

    /** Sets every field that the framing and the opcode have, and no other. */
    static IbPacket random(SplittableRandom random, PacketFraming framing, int opcode) {
        IbPacket packet = new IbPacket();
        packet.framing = framing;
        packet.hasGlobalRoute = framing != PacketFraming.INFINIBAND || random.nextBoolean();
        if (framing == PacketFraming.INFINIBAND) {
            packet.local.virtualLane = random.nextInt(16);
            packet.local.serviceLevel = random.nextInt(16);
            packet.local.sourceLid = random.nextInt(1 << 16);
            packet.local.destinationLid = random.nextInt(1 << 16);
        }
        if (packet.hasGlobalRoute) randomise(random, packet.global, framing == PacketFraming.ROCE_V2_IPV4);
        if (framing == PacketFraming.ROCE_V2_IPV4 || framing == PacketFraming.ROCE_V2_IPV6) {
            packet.sourcePort = random.nextInt(1 << 16);
            packet.destinationPort = random.nextInt(1 << 16);
            packet.hasUdpChecksum = random.nextBoolean();
        }
        randomise(random, packet.transport, opcode);
        return packet;
    }

    private static void randomise(SplittableRandom random, GlobalRouteHeader route, boolean ipv4) {
        route.trafficClass = random.nextInt(256);
        route.hopLimit = random.nextInt(256);
        for (byte[] gid : new byte[][] {route.sourceGid, route.destinationGid}) {
            random.nextBytes(gid);
            if (ipv4) System.arraycopy(gid("0.0.0.0"), 0, gid, 0, 12);
        }
        if (ipv4) {
            route.ipId = random.nextInt(1 << 16);
            route.dontFragment = random.nextBoolean();
        } else {
            route.flowLabel = random.nextInt(1 << 20);
        }
    }

    private static void randomise(SplittableRandom random, TransportHeaders headers, int opcode) {
        headers.opcode = opcode;
        headers.solicited = random.nextBoolean();
        headers.migrated = random.nextBoolean();
        headers.ackRequest = random.nextBoolean();
        headers.forwardCongestion = random.nextBoolean();
        headers.backwardCongestion = random.nextBoolean();
        headers.partitionKey = random.nextInt(1 << 16);
        headers.destinationQp = random.nextInt(1 << 24);
        headers.psn = random.nextInt(1 << 24);
        if (Opcode.isDatagram(opcode)) {
            headers.queueKey = random.nextInt();
            headers.sourceQp = random.nextInt(1 << 24);
        }
        if (Opcode.hasReth(opcode) || Opcode.isAtomic(opcode)) {
            headers.remoteAddress = random.nextLong();
            headers.remoteKey = random.nextInt();
        }
        if (Opcode.hasReth(opcode)) headers.transferLength = random.nextInt();
        if (Opcode.isAtomic(opcode)) {
            headers.swapOrAdd = random.nextLong();
            headers.compare = random.nextLong();
        }
        if (Opcode.hasAeth(opcode)) {
            headers.syndrome = random.nextInt(256);
            headers.msn = random.nextInt(1 << 24);
        }
        if (opcode == Opcode.ATOMIC_ACKNOWLEDGE) headers.original = random.nextLong();
        if (Opcode.hasImmediate(opcode)) headers.immediate = random.nextInt();
        if (Opcode.hasInvalidate(opcode)) headers.invalidateKey = random.nextInt();
    }
}
