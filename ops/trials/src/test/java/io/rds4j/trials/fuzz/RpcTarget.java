package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Traffic;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.RpcPrivateData;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.CallRejectedException;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.xdr.XdrException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;

/** The headers of RPC and of RPC over RDMA. One that is read is written back as it came, or as one that reads the same. */
final class RpcTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) throws CallRejectedException {
        readCall(input);
        readReply(input);
        readTransport(input);
        RpcPrivateData data = RpcPrivateData.read(input);
        assertThat(RpcPrivateData.read(data.toBytes())).isEqualTo(data);
    }

    private static void readCall(byte[] input) throws CallRejectedException {
        CallHeader.Target peeked = CallHeader.Target.peek(ByteBuffer.wrap(input));
        CallHeader call;
        try {
            call = CallHeader.read(decoder(input));
        } catch (CallRejectedException refused) {
            return;
        }
        if (call != null) {
            assertThat(call.target()).isEqualTo(peeked);
            assertThat(CallHeader.read(decoder(encode(out -> call.write(out, 1)))))
                    .isEqualTo(call);
        }
    }

    private static void readReply(byte[] input) {
        ReplyHeader reply;
        try {
            reply = ReplyHeader.read(decoder(input));
        } catch (XdrException refused) {
            return;
        }
        assertThat(ReplyHeader.read(decoder(encode(out -> reply.write(out, 1)))))
                .as(reply.describe())
                .isEqualTo(reply);
    }

    private static void readTransport(byte[] input) {
        ByteBuffer in = ByteBuffer.wrap(input);
        try {
            TransportHeader header = TransportHeader.read(in);
            assertThat(header.length()).isEqualTo(in.position());
            assertThat(FuzzTarget.written(header::write)).isEqualTo(Traffic.written(in));
        } catch (ChunkException refused) {
            assertThat(in.position()).isZero();
        }
    }

    private static ChunkDecoder decoder(byte[] bytes) {
        return new ChunkDecoder(ByteBuffer.wrap(bytes));
    }

    private static byte[] encode(Consumer<ChunkEncoder> writer) {
        ChunkEncoder out = new ChunkEncoder(1024);
        writer.accept(out);
        return FuzzTarget.written(bytes -> bytes.put(out.inline()));
    }

    @Override
    public List<byte[]> seeds() {
        CallHeader call =
                new CallHeader(new CallHeader.Target(100_003, 3, 6), new Credential.Sys("host", 1, 2, List.of(3)));
        Segment segment = new Segment(7, 4096, 1L << 40);
        RdmaChunk chunk = new RdmaChunk(0, List.of(segment, segment));
        TransportHeader header = TransportHeader.message(
                1, 32, TransportHeader.Kind.MSG, List.of(new ReadSegment(8, segment)), List.of(chunk), chunk);
        return List.of(
                encode(out -> call.write(out, 1)),
                encode(out -> ReplyHeader.TOO_WEAK.write(out, 1)),
                FuzzTarget.written(header::write),
                RpcPrivateData.DEFAULT.toBytes());
    }
}
