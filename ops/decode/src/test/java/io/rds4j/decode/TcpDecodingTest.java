package io.rds4j.decode;

import static io.rds4j.decode.Captures.decode;
import static io.rds4j.decode.Captures.flipped;
import static io.rds4j.decode.Captures.join;
import static io.rds4j.decode.Frames.data;
import static io.rds4j.ib.packet.Samples.hex;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.kernel.OracleKernel;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.wire.Control;
import io.rds4j.decode.Captures.Decoded;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.packet.InternetChecksum;
import io.rds4j.ib.packet.Samples;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Neither port is RDS's own, and the sequence numbers wrap early in each stream. */
class TcpDecodingTest {
    private static final int ORIGIN = -700;
    private static final int SYN = 0x02;
    private static final int ACK = 0x10;

    private final SplittableRandom random = new SplittableRandom(8);
    private final List<byte[]> wire = new ArrayList<>();

    @Test
    void bundlesAreRecognisedInACaptureThatBeginsMidStream() throws IOException {
        byte[] frames = join(
                new byte[] {1, 2, 3},
                Frame.bundle(3, 7, 8, "a", "bc", "").bytes(),
                Frame.bundle(5, 7, 8, "d", "e").bytes(),
                Frame.bundle(7, 7, 8, "f", "g").bytes());
        wire.add(tcp(false, ORIGIN, 0, ACK, frames));

        assertThat(decode(wire).parts().stream().filter(part -> part.startsWith("RDS bundle")))
                .extracting(part -> part.replaceAll(".*(datagrams=\\d+).*( seq=\\d+).*", "$1$2"))
                .containsExactly("datagrams=3 seq=3", "datagrams=2 seq=5", "datagrams=2 seq=7");
    }

    @Test
    void theFramesOfOraclesKernelAreRecognisedAndHaveNames() throws IOException {
        byte[] none = {};
        byte[] written = OracleKernel.join(OracleKernel.usedKey(9), OracleKernel.bytesWritten(4096, -1));
        byte[] frames = join(
                Frame.of(1, 0, 0, 0x0A, none)
                        .withExtensions(OracleKernel.capabilities())
                        .bytes(),
                Frame.of(2, 0, 0, 0x10, none).bytes(),
                Frame.of(3, 1, 0, 0, none)
                        .withExtensions(new byte[] {5, 0, 8, 8, 0})
                        .bytes(),
                Frame.of(4, 7, 8, 0x20, none).withExtensions(written).bytes(),
                Frame.of(5, 7, 8, 0, none)
                        .withLength(1_114_112)
                        .withExtensions(OracleKernel.checksum(0x302, -1))
                        .bytes());
        wire.add(tcp(false, ORIGIN, 0, ACK, frames));

        assertThat(decode(wire).parts())
                .containsExactly(
                        "RDS heartbeat-ping 0>0 seq=1 len=0 ack-required capabilities=0x1",
                        "RDS heartbeat-pong 0>0 seq=2 len=0",
                        "RDS probe 1>0 seq=3 len=0 paths=8 source-port-index",
                        "RDS data 7>8 seq=4 len=0 more-extensions rdma-rkey=0x9 rdma-written=4096",
                        "RDS data 7>8 seq=5 len=1114112 payload-checksum=0x302 to-come=1114112");
    }

    @Test
    void ourOwnFramesHaveNames() throws IOException {
        open(
                Frames.hello("alpha"),
                Frames.of(2000, out -> {
                    Control.put(out, Control.CONFIRM, 2).putLong(0xA).putLong(0xB);
                    Control.putAck(out, 12);
                    Control.put(out, Control.REFUSED, 5)
                            .putLong(2)
                            .putLong(3)
                            .putLong(4)
                            .putLong(8)
                            .putLong(8);
                    Control.put(out, Control.REFUSED_SEEN, 1).putLong(8);
                    for (int type = Control.CHALLENGE; type <= Control.RESULT; type++) Control.put(out, type, 0);
                    Control.put(out, 200, 0);
                }),
                Frames.map(IntStream.range(10, 30).toArray()));

        assertThat(decode(wire).parts())
                .containsExactly(
                        "RDS hello len=60 name=\"alpha\" incarnation=00000000-0000-0001-0000-000000000002 epoch=0x3 echo=0x4 path=0",
                        "RDS confirm len=17 key=0xa echo=0xb",
                        "RDS ack ack=12",
                        "RDS refused len=41 seqs=3-4,8-8",
                        "RDS refused-seen len=9 through=8",
                        "RDS challenge len=1",
                        "RDS alive len=1",
                        "RDS goodbye len=1",
                        "RDS goodbye-seen len=1",
                        "RDS resend len=1",
                        "RDS resending len=1",
                        "RDS rdma-read len=1",
                        "RDS rdma-write len=1",
                        "RDS rdma-add len=1",
                        "RDS rdma-swap len=1",
                        "RDS rdma-data len=1",
                        "RDS rdma-result len=1",
                        "RDS control type=200 len=1",
                        "RDS congestion-map len=8192 congested=10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,+4");
    }

    @Test
    void aNodesNameStaysText() throws IOException {
        open(Frames.hello("a\" b\\"), Frames.hello("\u001b[2J\n\u009b\u202e"));

        Decoded decoded = decode(wire);

        assertThat(decoded.parts().get(0)).contains("name=\"a\\\" b\\\\\" ");
        assertThat(decoded.parts().get(1)).endsWith("control character in its text\" [malformed RDS frame]");
        assertThat(decoded.lines()).allMatch(line -> line.matches("[ -~]*"));
        assertThat(new Line("1").quoted("name", "\u001b\n\u009b\u202e\u2028é").finish())
                .isEqualTo("1 name=\"?????é\"");
    }

    @Test
    void eachFrameShowsOnceHoweverSegmentsAreCutRepeatedAndReordered() throws IOException {
        for (int round = 0; round < 60; round++) {
            byte[] stream = messages(30, 400);
            List<byte[]> segments = new ArrayList<>();
            for (int at = 0; at < stream.length; ) {
                int end = Math.min(stream.length, at + 1 + random.nextInt(random.nextBoolean() ? 40 : 900));
                segments.add(segment(stream, at, end));
                if (random.nextInt(5) == 0) segments.add(segment(stream, random.nextInt(end), end));
                at = end;
            }
            for (int i = 0; i < 8; i++)
                Collections.swap(segments, random.nextInt(segments.size()), random.nextInt(segments.size()));
            segments.add(0, tcp(false, ORIGIN - 1, 0, SYN, new byte[0]));

            Decoded decoded = decode(segments);

            assertThat(sequences(decoded)).as("round %d", round).containsExactlyInAnyOrderElementsOf(range(1, 30));
            assertThat(decoded.lines())
                    .map(line -> Long.valueOf(line.split(" ", 2)[0]))
                    .isEqualTo(range(1, segments.size()));
            assertThat(decoded.summary().findings()).isEmpty();
        }
    }

    @Test
    void aCaptureMayStartAtAnyByte() throws IOException {
        byte[] stream = join(data(1, 100), data(2, 100), data(3, 0), data(4, 100));
        for (int start = 1; start <= 148; start++) {
            Decoded decoded = decode(List.of(segment(stream, start, stream.length)));

            assertThat(sequences(decoded)).as("from %d", start).isEqualTo(range(2, 4));
        }
    }

    @Test
    void aGapLosesOnlyTheFramesWhoseHeadersItTook() throws IOException {
        byte[] stream = join(data(1, 200), data(2, 200), data(3, 200), data(4, 200));
        for (int end = 101; end <= 2 * 248; end++) {
            List<byte[]> packets = List.of(
                    tcp(false, ORIGIN - 1, 0, SYN, new byte[0]),
                    segment(stream, 0, 100),
                    segment(stream, end, stream.length));

            Decoded decoded = decode(packets);

            assertThat(sequences(decoded)).as("to %d", end).isEqualTo(end <= 248 ? range(1, 4) : List.of(1L, 3L, 4L));
            assertThat(decoded.lines().get(2)).contains("(" + (end - 100) + " bytes before it not captured)");
        }
    }

    @Test
    void aLineWaitsForAHoleOnlyUntilThePeerAcknowledgesItOrTheLimitIsReached() throws IOException {
        byte[] stream = join(data(1, 0), data(2, 0), data(3, 0));
        byte[] idle = tcp(true, 0, ORIGIN, ACK, new byte[0]);
        wire.addAll(List.of(segment(stream, 0, 48), segment(stream, 96, 144), idle, idle));

        wire.add(tcp(true, 0, ORIGIN + 144, ACK, new byte[0]));
        wire.addAll(Collections.nCopies(10, idle));
        assertThat(packetsReadBeforeSecondLine()).isEqualTo(5);

        wire.remove(4);
        wire.addAll(Collections.nCopies(CaptureDecoder.MAX_WAITING_PACKETS, idle));
        assertThat(packetsReadBeforeSecondLine()).isEqualTo(2 + CaptureDecoder.MAX_WAITING_PACKETS);

        wire.subList(2, wire.size()).clear();
        wire.addAll(Collections.nCopies(20, new byte[1 << 20]));
        assertThat(packetsReadBeforeSecondLine()).isEqualTo(2 + (CaptureDecoder.MAX_WAITING_BYTES >> 20));
    }

    @Test
    void onlyTheMostRecentFlowsAreRemembered() {
        LruMap<Integer, String> recent = new LruMap<>();
        for (int i = 0; i <= LruMap.MAX_ENTRIES; i++) {
            recent.put(i, "idle");
            assertThat(recent.get(0)).isNotNull();
        }
        assertThat(recent.get(1)).isNull();
    }

    @Test
    void theSamePortsMayCarryANewConnection() throws IOException {
        open(Arrays.copyOf(data(1, 5000), 100));
        wire.add(tcp(false, 12_345, 0, SYN, new byte[0]));
        wire.add(tcp(false, 12_346, 0, ACK, data(2, 0)));

        assertThat(sequences(decode(wire))).isEqualTo(range(1, 2));
    }

    @Test
    void aWrongHeaderChecksumIsCorruptionAndAnAbsurdLengthIsPassedOver() throws IOException {
        byte[] absurd = ByteBuffer.wrap(data(3, 0)).putInt(16, -1).array();
        open(
                Frames.sealed(data(1, 5)),
                flipped(Frames.sealed(data(2, 5)), 8),
                data(3, 0),
                absurd,
                join(new byte[7], data(4, 5)));

        Decoded decoded = decode(wire);

        assertThat(decoded.lines().get(2)).endsWith("[bad RDS checksum]");
        assertThat(decoded.lines().get(4)).endsWith("len=4294967295 [malformed RDS frame]");
        assertThat(decoded.lines().get(5)).endsWith("| RDS skipped bytes=7 | RDS data 4000>4001 seq=4 len=5");
        assertThat(decoded.summary().corrupt()).isEqualTo(1);
    }

    @Test
    void anUnfinishedChecksumPassesAndAWrongOneDoesNot() throws IOException {
        byte[] finished = tcp(false, 0, 0, ACK, hex("010203"));
        // The addresses and the protocol, with the length and without.
        for (int unfinished : new int[] {0x8404 + 6 + 23, 0x8404 + 6, 0}) {
            wire.add(ByteBuffer.wrap(finished.clone())
                    .putChar(36, (char) unfinished)
                    .array());
        }
        wire.add(finished);

        assertThat(decode(wire).summary().findings()).isEmpty();
        assertThat(decode(List.of(flipped(finished, 42))).summary().findings())
                .isEqualTo(Map.of(Finding.BAD_TCP_CHECKSUM, 1L));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void otherStreamsAreNotRds(boolean fromStart) throws IOException {
        open("GET / HTTP/1.1\r\n".repeat(9).getBytes(US_ASCII), new byte[9000], Samples.bytes(random, 60_000));

        Decoded decoded = decode(wire.subList(fromStart ? 0 : 1, wire.size()));

        assertThat(decoded.parts()).isEmpty();
        assertThat(decoded.summary().findings()).isEmpty();
    }

    private long packetsReadBeforeSecondLine() throws IOException {
        CaptureDecoder[] decoder = new CaptureDecoder[1];
        long[] read = new long[1];
        decoder[0] = new CaptureDecoder(line -> {
            if (line.startsWith("2 ") && line.endsWith("seq=3 len=0"))
                read[0] = decoder[0].summary().packets();
        });
        decoder[0].decode(new ByteArrayInputStream(Captures.pcap(Captures.RAW_IP, wire)));
        return read[0];
    }

    private void open(byte[]... segments) {
        wire.add(tcp(false, ORIGIN - 1, 0, SYN, new byte[0]));
        int sequence = ORIGIN;
        for (byte[] bytes : segments) {
            wire.add(tcp(false, sequence, 0, ACK, bytes));
            sequence += bytes.length;
        }
    }

    private byte[] messages(int count, int maxLength) {
        return join(IntStream.rangeClosed(1, count)
                .mapToObj(i -> data(i, random.nextInt(maxLength)))
                .toArray(byte[][]::new));
    }

    private static List<Long> sequences(Decoded decoded) {
        return decoded.parts().stream()
                .filter(part -> part.startsWith("RDS data"))
                .map(part -> Long.valueOf(part.replaceAll(".* seq=| .*", "")))
                .toList();
    }

    private static List<Long> range(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }

    private static byte[] segment(byte[] stream, int from, int to) {
        return tcp(false, ORIGIN + from, 0, ACK, Arrays.copyOfRange(stream, from, to));
    }

    private static byte[] tcp(boolean reply, int sequence, int ack, int flags, byte[] payload) {
        ByteBuffer ip = ByteBuffer.allocate(40 + payload.length);
        ip.putInt(0x4500_0000 | ip.capacity()).putInt(0x4000).putInt(0x4006_0000);
        ip.put(hex(reply ? "c0000202 c0000201 1b5a 9c40" : "c0000201 c0000202 9c40 1b5a"));
        ip.putInt(sequence)
                .putInt(ack)
                .putChar((char) (0x5000 | flags))
                .putChar((char) 1)
                .putInt(0)
                .put(payload);
        ip.putChar(10, (char) ~InternetChecksum.sum(ip, 0, 20, 0));
        int length = 20 + payload.length;
        int pseudoHeader = InternetChecksum.pseudoHeader(ip, 0, 6, length);
        return ip.putChar(36, (char) ~InternetChecksum.sum(ip, 20, length, pseudoHeader))
                .array();
    }
}
