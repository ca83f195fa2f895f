package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.xdr.XdrCodec;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Both sides of one call, a step at a time. A message is its xid and then one value, unless the value has the xid. */
final class CallFixture {
    static final ChunkLimits LIMITS = new ChunkLimits(1024, 8, 1 << 20);

    final FakeMemory memory = new FakeMemory();
    final OutgoingCall client;
    IncomingCall server;
    int inlineLimit = 1024;
    int asked = 32;

    private final int xid;
    private final ChunkLimits limits;
    private int xidBytes = 4;

    CallFixture(int xid, ChunkLimits limits) {
        this.xid = xid;
        this.limits = limits;
        client = new OutgoingCall(xid, limits);
    }

    /** Makes one for values that begin with an RPC header. */
    static CallFixture ofRpc(int xid) {
        CallFixture fixture = new CallFixture(xid, LIMITS);
        fixture.xidBytes = 0;
        return fixture;
    }

    private void begin(ChunkEncoder out) {
        if (xidBytes > 0) {
            out.putInt(xid);
        }
    }

    <T> byte[] call(XdrCodec<T> arguments, T value, XdrCodec<?> results) throws IOException {
        ChunkEncoder out = client.encoder(inlineLimit);
        begin(out);
        arguments.encode(out, value);
        client.expect(xidBytes, results.size());
        return send();
    }

    byte[] send() throws IOException {
        ByteBuffer send = ByteBuffer.allocate(inlineLimit);
        client.writeTo(send, asked, inlineLimit, memory);
        return Arrays.copyOf(send.array(), send.position());
    }

    IncomingCall accept(byte[] call) throws ChunkException {
        server = IncomingCall.accept(ByteBuffer.wrap(call), limits, memory);
        return server;
    }

    <T> T arguments(byte[] call, XdrCodec<T> codec) throws IOException {
        return decode(accept(call).decoder(), codec);
    }

    /** Returns a call's RPC message with its read chunks in place. It shares no code with the decoder. */
    ByteBuffer reassemble(byte[] call) throws IOException {
        Map<Integer, ByteArrayOutputStream> chunks = new TreeMap<>();
        for (ReadSegment read : header(call).reads()) {
            ByteBuffer bytes = ByteBuffer.allocate(read.segment().length());
            if (bytes.hasRemaining()) {
                memory.read(List.of(new Transfer(read.segment(), bytes)));
            }
            chunks.computeIfAbsent(read.position(), position -> new ByteArrayOutputStream())
                    .write(bytes.array());
        }
        ByteArrayOutputStream longCall = chunks.remove(0);
        InputStream inline = new ByteArrayInputStream(longCall == null ? body(call) : longCall.toByteArray());
        ByteArrayOutputStream whole = new ByteArrayOutputStream();
        for (var chunk : chunks.entrySet()) {
            whole.write(inline.readNBytes(chunk.getKey() - whole.size()));
            chunk.getValue().writeTo(whole);
            whole.write(new byte[-whole.size() & 3]);
        }
        inline.transferTo(whole);
        return ByteBuffer.wrap(whole.toByteArray());
    }

    <T> byte[] reply(XdrCodec<T> results, T value) throws IOException {
        ChunkEncoder out = server.encoder(inlineLimit);
        begin(out);
        results.encode(out, value);
        ByteBuffer reply = server.writeReply(inlineLimit, 64);
        byte[] bytes = new byte[reply.remaining()];
        reply.get(bytes);
        return bytes;
    }

    <T> T results(byte[] reply, XdrCodec<T> codec) throws IOException {
        ByteBuffer received = ByteBuffer.wrap(reply);
        return decode(client.reply(TransportHeader.read(received), received, null), codec);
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

    private <T> T decode(ChunkDecoder in, XdrCodec<T> codec) {
        in.skip(xidBytes);
        T value = codec.decode(in);
        in.finish();
        return value;
    }
}
