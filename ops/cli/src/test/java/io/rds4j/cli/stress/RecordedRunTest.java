package io.rds4j.cli.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.Patterns;
import io.rds4j.cli.stress.wire.StressHeader;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Plays both sides of the real tool's runs. Only what a machine picks is taken from them: process ids, addresses and keys. */
class RecordedRunTest {
    private final Map<List<Object>, Pair> pairs = new HashMap<>();

    @ParameterizedTest
    @CsvSource({"tcp-stress, 0, 0, 56, 0", "ib-stress-rdma, 0xb6, 0xaa, 48, 12"})
    void weWriteEveryRecordedMessageAndAcceptIt(String name, int activeId, int passiveId, int count, int transfers)
            throws Exception {
        Recording recording = Recording.of(name);
        Options options = recording.options();
        assertThat(options.encode()).isEqualTo(recording.block());
        int activeAddress = options.get(Field.ACTIVE_ADDRESS);
        int passiveAddress = options.get(Field.PASSIVE_ADDRESS);
        StressSide active = new StressSide(options, true, activeAddress, passiveAddress, activeId);
        StressSide passive = new StressSide(options, false, passiveAddress, activeAddress, passiveId);
        Messages messages = new Messages(options);
        int messagesSeen = 0;
        int transfersSeen = 0;
        for (Recording.Event event : recording.events()) {
            StressSide from = event.fromActive() ? active : passive;
            StressSide to = event.fromActive() ? passive : active;
            if (event.kind().equals("message")) {
                replay(event, from, to, messages);
                messagesSeen++;
            } else if (!event.kind().equals("control")) {
                boolean write = event.kind().equals("write");
                checkData(event.bytes(), pair(write ? from : to, 0, 0).owedTransfer(), write);
                transfersSeen++;
            }
        }
        assertThat(List.of(messagesSeen, transfersSeen)).containsExactly(count, transfers);
    }

    private void replay(Recording.Event event, StressSide from, StressSide to, Messages messages) throws Exception {
        ByteBuffer recorded = ByteBuffer.wrap(event.bytes());
        int fromTask = recorded.getChar(12) - from.port(0);
        int toTask = recorded.getChar(14) - to.port(0);
        Pair sender = pair(from, fromTask, toTask);
        boolean request = recorded.get(18) == 1;
        if (request) {
            Transfer transfer = sender.nextRequestHasRdma() ? sender.nextTransfer(recorded.getLong(20)) : Transfer.NONE;
            sender.writeRequest(messages.request, transfer);
            sender.onRequestSent(transfer.withCookie(event.cookie()), 0);
        } else {
            assertThat(sender.owesAck()).isTrue();
            sender.writeAck(messages.ack);
            sender.onAckSent();
        }
        byte[] ours = new byte[(request ? messages.request : messages.ack).remaining()];
        (request ? messages.request : messages.ack).get(ours);
        assertThat(ours).as(StressHeader.describe(recorded)).isEqualTo(event.bytes());

        messages.incoming.put(0, event.bytes());
        assertThat(pair(to, toTask, fromTask).accept(messages.incoming, ours.length, event.cookie()))
                .isEqualTo(request);
        assertThat(messages.firstWrongByte(request)).isEqualTo(-1);
    }

    private static void checkData(byte[] recorded, Transfer transfer, boolean write) {
        assertThat(transfer.op()).isEqualTo(write ? StressHeader.WRITE : StressHeader.READ);
        assertThat(Patterns.firstWrongWord(ByteBuffer.wrap(recorded), recorded.length, transfer.pattern()))
                .isEqualTo(-1);
        ByteBuffer ours = ByteBuffer.allocate(recorded.length);
        Patterns.fill(ours, recorded.length, transfer.pattern());
        // The recording is from a little-endian machine.
        assertThat(ours.order(ByteOrder.nativeOrder()).asLongBuffer())
                .isEqualByComparingTo(
                        ByteBuffer.wrap(recorded).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer());
    }

    private Pair pair(StressSide side, int local, int remote) {
        return pairs.computeIfAbsent(List.of(side.active(), local, remote), key -> new Pair(side, local, remote));
    }
}
