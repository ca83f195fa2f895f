package io.rds4j.core.transport.tls;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Traffic;
import io.rds4j.core.transport.stream.ByteStream;
import java.io.ByteArrayOutputStream;
import java.lang.reflect.Proxy;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import org.junit.jupiter.api.Test;

class RecordsTest {
    @Test
    void aKeyUpdateInALongReadLosesNothingToTheShortReadsAfterIt() throws Exception {
        SSLContext context = new Authority().context("127.0.0.1");
        ByteBuffer there = ByteBuffer.allocate(1 << 20);
        ByteBuffer back = ByteBuffer.allocate(1 << 20);
        Records writer = open(context, true, back, there);
        Records reader = open(context, false, there, back);
        for (int i = 0; i < 20; i++) {
            advance(writer);
            advance(reader);
        }
        byte[] sent = Traffic.random(300_000, 1);

        writer.write(ByteBuffer.wrap(sent, 0, 1000));
        writer.engine.beginHandshake();
        writer.sendEngineMessages();
        writer.write(ByteBuffer.wrap(sent, 1000, sent.length - 1000));

        ByteArrayOutputStream got = new ByteArrayOutputStream();
        for (int i = 0; i < 100; i++) {
            ByteBuffer into = ByteBuffer.allocate(i == 0 ? 200_000 : 20_000);
            got.write(into.array(), 0, reader.read(into));
            if (reader.engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
                reader.sendEngineMessages();
            }
        }
        assertThat(got.toByteArray()).isEqualTo(sent);
    }

    private static void advance(Records end) throws Exception {
        switch (end.engine.getHandshakeStatus()) {
            case NEED_TASK -> end.engine.getDelegatedTask().run();
            case NEED_WRAP -> end.sendEngineMessages();
            default -> end.readAhead();
        }
    }

    private static Records open(SSLContext context, boolean client, ByteBuffer in, ByteBuffer out) throws Exception {
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(client);
        engine.beginHandshake();
        Object pipe = Proxy.newProxyInstance(
                ByteStream.class.getClassLoader(), new Class<?>[] {ByteStream.class}, (self, method, arguments) -> {
                    ByteBuffer bytes = (ByteBuffer) arguments[0];
                    if (method.getName().equals("write")) {
                        return out.put(bytes);
                    }
                    int count = Math.min(bytes.remaining(), in.position());
                    bytes.put(in.slice(0, count));
                    in.flip().position(count).compact();
                    return count;
                });
        ChunkPool pool = new ChunkPool(1 << 20);
        return new Records(engine, (ByteStream) pipe, () -> pool);
    }
}
