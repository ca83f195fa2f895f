package io.rds4j.rpc.chunk;

import io.rds4j.rpc.xdr.XdrCodec;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Both sides of one call, a step at a time. A message is its xid and then one value. */
final class Exchange {
    static final ChunkLimits LIMITS = new ChunkLimits(1024, 8, 1 << 20);

    final FakeMemory memory = new FakeMemory();
    final OutgoingCall client;
    IncomingCall server;
    int inlineLimit = 1024;
    int asked = 32;

    private final int xid;
    private final ChunkLimits limits;

    Exchange(int xid, ChunkLimits limits) {
        this.xid = xid;
        this.limits = limits;
        client = new OutgoingCall(xid, limits, memory);
    }

    <T> byte[] call(XdrCodec<T> arguments, T value, XdrCodec<?> results) throws IOException {
        ChunkEncoder out = client.encoder(inlineLimit);
        out.putInt(xid);
        arguments.encode(out, value);
        client.expect(4, results.size());
        return send();
    }

    byte[] send() throws IOException {
        ByteBuffer send = ByteBuffer.allocate(inlineLimit);
        client.writeTo(send, asked, inlineLimit);
        return Arrays.copyOf(send.array(), send.position());
    }

    IncomingCall accept(byte[] call) throws ChunkException {
        server = IncomingCall.accept(ByteBuffer.wrap(call), limits, memory);
        return server;
    }

    <T> T arguments(byte[] call, XdrCodec<T> codec) throws IOException {
        return decode(accept(call).decoder(), codec);
    }

    <T> byte[] reply(XdrCodec<T> results, T value) throws IOException {
        ChunkEncoder out = server.encoder();
        out.putInt(xid);
        results.encode(out, value);
        ByteBuffer send = ByteBuffer.allocate(inlineLimit);
        server.writeReply(send, 64);
        return Arrays.copyOf(send.array(), send.position());
    }

    <T> T results(byte[] reply, XdrCodec<T> codec) throws ChunkException {
        ByteBuffer received = ByteBuffer.wrap(reply);
        return decode(client.reply(TransportHeader.read(received), received), codec);
    }

    static TransportHeader header(byte[] message) throws ChunkException {
        return TransportHeader.read(ByteBuffer.wrap(message));
    }

    static byte[] body(byte[] message) throws ChunkException {
        return Arrays.copyOfRange(message, header(message).length(), message.length);
    }

    static byte[] message(TransportHeader header, byte[] body) {
        ByteBuffer out = ByteBuffer.allocate(header.length() + body.length);
        header.write(out);
        return out.put(body).array();
    }

    private static <T> T decode(ChunkDecoder in, XdrCodec<T> codec) {
        in.skip(4);
        T value = codec.decode(in);
        in.finish();
        return value;
    }
}
