package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.marshal.IncomingCall;
import io.rds4j.rpc.marshal.LocalMemory;
import io.rds4j.rpc.marshal.OutgoingCall;
import io.rds4j.rpc.marshal.RemoteMemory;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A message with chunk lists, as a call to a server that echoes it and as the reply to a client's call. */
final class ChunkTarget implements FuzzTarget, LocalMemory, RemoteMemory {
    private static final ChunkLimits LIMITS = new ChunkLimits(64, 8, 1 << 16);
    private static final int INLINE_BYTES = 1024;
    private static final XdrCodec<List<ByteBuffer>> ITEMS = Xdr.array(Xdr.bulk(4096), 3);

    /** Buffers and handles that have not come back. */
    private int handles;

    private int staged;
    private int pooled;

    @Override
    public void feed(byte[] input) throws IOException {
        serve(input);
        try (OutgoingCall call = call(100, ByteBuffer.allocate(INLINE_BYTES))) {
            ByteBuffer message = ByteBuffer.wrap(input);
            decode(call.reply(TransportHeader.read(message), message, null));
        } catch (ChunkException | XdrException refused) {
            // As it promises.
        }
        assertThat(handles + staged + pooled).isZero();
    }

    private byte[] serve(byte[] input) throws IOException {
        ByteBuffer send = ByteBuffer.allocate(INLINE_BYTES);
        try (IncomingCall call = IncomingCall.accept(ByteBuffer.wrap(input), LIMITS, this)) {
            List<ByteBuffer> items = decode(call.decoder());
            ChunkEncoder reply = call.encoder(INLINE_BYTES);
            reply.putInt(call.header().xid());
            ITEMS.encode(reply, items);
            send.put(call.writeReply(INLINE_BYTES, 1));
        } catch (ChunkException | XdrException refused) {
            assertThat(send.position()).isZero();
        }
        return FuzzTarget.written(out -> out.put(send.flip()));
    }

    private static List<ByteBuffer> decode(ChunkDecoder in) {
        in.skip(Integer.BYTES);
        List<ByteBuffer> items = ITEMS.decode(in);
        in.finish();
        return items;
    }

    /** Its xid is 0, so that a long call whose bytes are all zero is sound. */
    private OutgoingCall call(int itemBytes, ByteBuffer send) throws IOException {
        OutgoingCall call = new OutgoingCall(0, LIMITS);
        ChunkEncoder out = call.encoder(INLINE_BYTES);
        out.putInt(0);
        ITEMS.encode(out, Collections.nCopies(2, ByteBuffer.allocate(itemBytes)));
        call.offerResult(ByteBuffer.allocate(1000));
        call.expect(Integer.BYTES, ITEMS.size());
        call.writeTo(send, 1, INLINE_BYTES, this);
        return call;
    }

    @Override
    public ByteBuffer allocate(int length) {
        assertThat(length).isLessThanOrEqualTo(LIMITS.maxMessage());
        staged++;
        return ByteBuffer.allocate(length);
    }

    @Override
    public void freeAll() {
        staged = 0;
    }

    @Override
    public ByteBuffer allocatePooled(int length) {
        assertThat(length).isLessThanOrEqualTo(LIMITS.maxMessage());
        pooled++;
        return ByteBuffer.allocate(length);
    }

    @Override
    public void freePooled() {
        pooled = 0;
    }

    @Override
    public Exposure expose(ByteBuffer buffer, boolean writable) {
        return new Exposure(List.of(new Segment(++handles, buffer.remaining(), 0)), () -> handles--);
    }

    @Override
    public void read(List<Transfer> transfers) {
        assertThat(transfers)
                .isNotEmpty()
                .allMatch(each -> each.local().hasRemaining()
                        && each.local().remaining() == each.remote().length());
    }

    @Override
    public void write(List<Transfer> transfers) {
        read(transfers);
    }

    @Override
    public List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (int itemBytes : new int[] {5, 101}) {
            ByteBuffer send = ByteBuffer.allocate(INLINE_BYTES);
            call(itemBytes, send).close();
            byte[] message = FuzzTarget.written(out -> out.put(send.flip()));
            seeds.addAll(List.of(message, serve(message)));
        }
        return seeds;
    }
}
