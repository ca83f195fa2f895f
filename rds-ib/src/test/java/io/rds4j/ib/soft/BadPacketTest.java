package io.rds4j.ib.soft;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.cm.CmMessages;
import io.rds4j.ib.soft.queue.Syndrome;
import io.rds4j.ib.verbs.DatagramQueuePair;
import io.rds4j.ib.verbs.Memory;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Packets that are dropped, counted and otherwise without effect. */
class BadPacketTest extends ScriptedPeerTest {
    private Memory memory;

    @BeforeEach
    void connectAndRegister() throws IOException {
        connect();
        memory = side.memory(4096, Side.ALL_RIGHTS);
    }

    private byte[] write(Consumer<TransportHeaders> change) {
        return peer.build(Opcode.WRITE_ONLY, peer.psn, 16, headers -> {
            headers.remoteAddress = memory.address(0);
            headers.remoteKey = memory.key();
            headers.transferLength = 16;
            change.accept(headers);
        });
    }

    private byte[] writeWithByte(int index, int value) {
        byte[] packet = write(headers -> {});
        packet[index] = (byte) value;
        return packet;
    }

    private void assertDropped(ScriptedPeer from, byte[] packet, String reason) throws IOException {
        Map<String, Long> expected = new HashMap<>(side.device.drops());
        expected.merge(reason, 1L, Long::sum);
        from.sendRaw(packet);
        assertThat(peer.drain()).isEmpty();
        assertThat(side.device.drops()).isEqualTo(expected);
        memory.assertUntouched();
    }

    @Test
    void eachFaultIsCountedByItsReason() throws IOException {
        assertDropped(peer, new byte[0], "truncated");
        assertDropped(peer, Arrays.copyOf(write(headers -> {}), 24), "truncated");
        assertDropped(peer, new byte[9000 - 28], "bad_length");
        assertDropped(peer, writeWithByte(30, 'y'), "bad_icrc");
        assertDropped(peer, peer.seal(writeWithByte(1, 0x01)), "bad_version");
        assertDropped(peer, peer.seal(writeWithByte(0, 0xA4)), "unsupported_opcode");
        assertDropped(peer, write(headers -> headers.opcode = Opcode.UD_SEND), "wrong_service");
        assertDropped(peer, write(headers -> headers.partitionKey = 0x8001), "bad_partition_key");
        assertDropped(peer, write(headers -> headers.destinationQp ^= 1 << 20), "no_such_queue_pair");
        assertDropped(
                peer,
                write(headers -> {
                    headers.opcode = Opcode.UD_SEND;
                    headers.destinationQp = UdRules.GSI_QP;
                }),
                "bad_queue_key");
        ScriptedPeer other = new ScriptedPeer(fabric, 3, side);
        assertDropped(other, other.seal(write(headers -> {})), "wrong_source");

        peer.sendRaw(write(headers -> {}));
        peer.expect(Syndrome.UNLIMITED, 0);
    }

    @Test
    void unwantedDatagramsDoNotHoldTheDevice() throws IOException {
        DatagramQueuePair queuePair = side.context.createDatagramQueuePair(side.domain, side.queue, 1, 1, 0);
        side.receive(1, memory, 0, 8);
        peer.send(Opcode.SEND_ONLY, 0, 0);
        for (int i = 0; i < 100; i++) {
            peer.send(Opcode.UD_SEND, 0, 8, headers -> headers.destinationQp = queuePair.number());
        }
        for (int pass = 0; pass < 100; pass++) {
            side.context.dispatch();
        }
        assertThat(side.device.drops()).containsEntry("no_receive", 100L);
    }

    /** Each round has a new connection, since most damage ends one. */
    @Test
    void damagedPacketsWithGoodCrcsStayInsideTheirBuffers() throws IOException {
        Random random = new Random(7);
        long refusals = 0;
        for (int round = 0; round < 1000; round++) {
            try (Fabric own = new Fabric(round)) {
                side = own.open(1);
                peer = new ScriptedPeer(own, 2, side);
                connect();
                memory = side.memory(1024, Side.ALL_RIGHTS);
                Memory secret = side.memory(1024);
                side.receive(1, secret, 100, 300);
                side.post(list -> list.addRead(2, secret.region, 400, 300, 0, 7, 0));
                for (int number = 0; number < 4; number++) {
                    byte[] packet = anyPacket(random, number);
                    for (int changes = random.nextInt(3); changes > 0; changes--) {
                        packet[random.nextInt(Math.min(packet.length, random.nextBoolean() ? 40 : 200))] ^=
                                (byte) (1 << random.nextInt(8));
                    }
                    peer.sendRaw(peer.seal(packet));
                    peer.drain();
                }
                secret.assertHolds(100, secret.bytes.slice(100, 600));
                memory.assertHolds(0, memory.bytes);
                refusals += side.events.size();
            }
        }
        assertThat(refusals).isBetween(100L, 900L);
    }

    private byte[] anyPacket(Random random, int number) throws IOException {
        int[] opcodes = {
            Opcode.WRITE_ONLY,
            Opcode.WRITE_FIRST,
            Opcode.SEND_ONLY,
            Opcode.SEND_FIRST,
            Opcode.SEND_LAST,
            Opcode.READ_REQUEST,
            Opcode.FETCH_AND_ADD,
            Opcode.READ_RESPONSE_FIRST,
            Opcode.READ_RESPONSE_LAST,
            Opcode.ACKNOWLEDGE,
            Opcode.ATOMIC_ACKNOWLEDGE,
            Opcode.UD_SEND
        };
        int opcode = opcodes[random.nextInt(opcodes.length)];
        if (opcode == Opcode.UD_SEND) {
            return peer.build(
                    random.nextBoolean()
                            ? peer.request(side.listen(0).port())
                            : CmMessages.disconnect(
                                    1, ScriptedPeer.ID, new CmMessages.Side(peer.targetId, 0, peer.targetQp, 0)));
        }
        int psn =
                Opcode.isResponse(opcode) ? ScriptedPeer.FIRST_PSN + number / 2 : peer.psn + random.nextInt(number + 1);
        return peer.build(opcode, psn, Opcode.hasPayload(opcode) ? ScriptedPeer.MTU : 0, headers -> {
            headers.remoteAddress = memory.address(8 * random.nextInt(130));
            headers.remoteKey = memory.key();
            headers.transferLength = opcode == Opcode.WRITE_FIRST ? 2 * ScriptedPeer.MTU : ScriptedPeer.MTU;
        });
    }
}
