package io.rds4j.ib.soft;

import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.soft.cm.CmMessages;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.Memory;
import io.rds4j.ib.verbs.Side;
import io.rds4j.trials.fuzz.FuzzTarget;
import io.rds4j.trials.fuzz.Script;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/**
 * A soft device, connected and with work posted, hears packets whose CRCs are right. No byte may change outside the
 * ranges that it has offered.
 */
public final class SoftTarget implements FuzzTarget {
    private static final int MAX_PACKETS = 24;

    private Side side;
    private ScriptedPeer peer;
    private Memory open;

    @Override
    public void feed(byte[] input) throws IOException {
        try (Fabric fabric = new Fabric(1)) {
            side = fabric.open(1);
            peer = new ScriptedPeer(fabric, 2, side);
            peer.connect(request -> {});
            int port = listen();
            open = side.memory(1024, Side.ALL_RIGHTS);
            Memory own = side.memory(1024);
            side.receive(1, own, 100, 300);
            side.post(list -> {
                list.addRead(2, own.region, 400, 296, 0, 7, 0);
                list.addFetchAndAdd(3, own.region, 696, 0, 7, 1, 0);
                list.addSend(4, own.region, 0, 600, 0);
            });

            Script script = new Script(input);
            for (int packets = 0; packets < MAX_PACKETS && script.hasMore(); packets++) {
                int kind = script.next();
                byte[] packet = kind % 4 == 0 ? peer.build(message(script, port)) : transport(script);
                for (int changes = script.next() % 8; changes > 0; changes--) {
                    packet[(int) script.number(2) % packet.length] = (byte) script.next();
                }
                peer.sendRaw(peer.seal(kind == 0xFF ? Arrays.copyOf(packet, 16 + script.next()) : packet));
                peer.drain();
                if (kind % 16 == 1) {
                    fabric.pass(Duration.ofMillis(20));
                }
            }

            own.assertHolds(100, own.bytes.slice(100, 604));
            open.assertHolds(0, open.bytes);
        }
    }

    private int listen() throws IOException {
        CmService.Listener listener = side.context.connectionManager().bind(0);
        listener.listen((endpoint, data) -> {
            try {
                endpoint.createQueuePair(side.domain, side.queue, 1, 1);
                endpoint.accept(new byte[0], side);
            } catch (IOException refused) {
                endpoint.close();
            }
        });
        return listener.port();
    }

    private CmMessage message(Script script, int port) {
        CmMessage.Type type = script.oneOf(CmMessage.Type.values());
        CmMessage message = switch (type) {
            case REQ -> peer.request(port);
            case DREQ ->
                CmMessages.disconnect(1, ScriptedPeer.ID, new CmMessages.Side(peer.targetId, 0, peer.targetQp, 0));
            default -> CmMessage.create(type, 1).set(CmField.REMOTE_ID, peer.targetId);
        };
        return message.set(CmField.LOCAL_ID, script.near(ScriptedPeer.ID));
    }

    private byte[] transport(Script script) {
        int asked = script.next();
        int opcode = Opcode.isSupported(asked) ? asked : Opcode.SEND_ONLY;
        int psn = (int) script.near(peer.psn, ScriptedPeer.FIRST_PSN);
        int payload = Opcode.hasPayload(opcode) ? (int) script.near(ScriptedPeer.MTU) & 0x1FF : 0;
        return peer.build(opcode, psn, payload, headers -> {
            headers.syndrome = script.next();
            headers.remoteKey = (int) script.near(open.key());
            headers.remoteAddress = script.near(open.address(0), open.address(1024));
            headers.transferLength = (int) script.near(payload, 2L * ScriptedPeer.MTU);
            headers.swapOrAdd = 1;
        });
    }

    /** Each packet is its kind, its choices and a count of changes: a WRITE, a READ, an add, a response, a REQ, a DREQ. */
    @Override
    public List<byte[]> seeds() {
        return Stream.of(
                        "02 0a 0200 0010 00 0200 0200 0200 00  02 0c 0201 00 0200 0200 0300 00  02 14 0203 00 0200 0200 0200 00",
                        "02 0d 0300 0200 00 0200 0200 0200 00  01 0f 0301 0028 00 0200 0200 0200 00",
                        "00 00 0201 00  00 05 0200 00")
                .map(hex -> HexFormat.of().parseHex(hex.replace(" ", "")))
                .toList();
    }
}
