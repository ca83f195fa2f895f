package io.rds4j.rpc.rds;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.rds.SessionWire.Goodbye;
import io.rds4j.rpc.rds.SessionWire.Hello;
import io.rds4j.rpc.rds.SessionWire.Prefix;
import io.rds4j.rpc.rds.SessionWire.Welcome;
import io.rds4j.rpc.spi.Headers;
import io.rds4j.rpc.support.HandlerThread;
import io.rds4j.trials.fuzz.FuzzTarget;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The datagrams of a session of RPC over RDS. One that is read is written back as one that reads the same. */
public final class SessionTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) {
        writeBack(input, Hello::read, Hello::write);
        writeBack(input, Welcome::read, Welcome::write);
        writeBack(input, Goodbye::read, Goodbye::write);
        readPrefix(input);
        readNotice(input);
        makeVoid(input);
    }

    private static <T> void writeBack(byte[] input, Function<ByteBuffer, T> reader, Function<T, ByteBuffer> writer) {
        T read = reader.apply(ByteBuffer.wrap(input));
        if (read != null) {
            assertThat(reader.apply(writer.apply(read))).isEqualTo(read);
        }
    }

    /** A handler may pass the headers on to a call of its own, so they must be within a client's limits. */
    private static void readPrefix(byte[] input) {
        ByteBuffer in = ByteBuffer.wrap(input);
        Prefix prefix = Prefix.read(in);
        if (prefix == null) {
            return;
        }
        assertThat(in.position()).isLessThanOrEqualTo(SessionWire.MAX_PREFIX_BYTES);
        assertThat(prefix.depth()).isBetween(0, HandlerThread.MAX_DEPTH);
        Map<String, String> passedOn = Map.of();
        for (Map.Entry<String, String> header : prefix.headers().entrySet()) {
            passedOn = Headers.with(passedOn, header.getKey(), header.getValue());
        }
        assertThat(Prefix.read(ByteBuffer.wrap(FuzzTarget.written(out -> prefix.write(out, 1)))))
                .isEqualTo(prefix);
    }

    private static void readNotice(byte[] input) {
        ByteBuffer in = ByteBuffer.wrap(input);
        Notice notice = Notice.of(in);
        if (notice != null) {
            assertThat(notice.about(in.getInt(0), Notice.attemptOf(in))).isEqualTo(in);
        }
    }

    private static void makeVoid(byte[] input) {
        ByteBuffer datagram = ByteBuffer.wrap(input.clone());
        if (SessionWire.tryVoid(datagram, 1, 1)) {
            assertThat(TransportHeader.isVoid(datagram)).isTrue();
            assertThat(SessionWire.markOf(datagram)).isNotEqualTo(SessionWire.CALL);
        } else {
            assertThat(datagram.array()).isEqualTo(input);
        }
    }

    @Override
    public List<byte[]> seeds() {
        String longest = "v".repeat(Headers.MAX_BYTES - 1);
        return List.of(
                FuzzTarget.written(out -> out.put(new Hello(1, 2).write())),
                FuzzTarget.written(out -> out.put(new Welcome(1, 3, 4).write())),
                FuzzTarget.written(out -> out.put(new Goodbye(3, 4, 5).write())),
                FuzzTarget.written(out -> out.put(Notice.PROBE.about(1, 1))),
                call(Map.of()),
                call(Map.of("tenant", "zo\u00eb")),
                call(Map.of("k", longest)));
    }

    private static byte[] call(Map<String, String> headers) {
        return FuzzTarget.written(out -> new Prefix(1, 2, true, 3, 5, 6, headers).write(out, 1));
    }
}
