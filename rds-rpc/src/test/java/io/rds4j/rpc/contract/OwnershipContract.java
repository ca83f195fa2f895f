package io.rds4j.rpc.contract;

import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.MOST_BYTES;
import static io.rds4j.rpc.contract.Store.PROGRAM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.xdr.PooledBytes;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrSize;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Who may keep a call's bytes, on any carrier. */
public abstract class OwnershipContract extends CallingContract {
    /** Inline everywhere, a chunk only over RPC-over-RDMA, and a chunk wherever there are any. */
    private static final int[] LENGTHS = {10, 3001, 70_001};

    private static final Procedure<ByteBuffer, ByteBuffer> KEEP =
            PROGRAM.procedure(9, Xdr.bulk(MOST_BYTES), Xdr.bulk(MOST_BYTES));
    private static final Procedure<PooledBytes, PooledBytes> BORROW =
            PROGRAM.procedure(10, Xdr.pooled(MOST_BYTES), Xdr.pooled(MOST_BYTES));

    /** Its value is a view of a message that is too long to go inline. */
    private static final class ViewCodec implements XdrCodec<ByteBuffer> {
        static final int VIEW_BYTES = 16;
        static final int FILLER_BYTES = 70_000;

        @Override
        public void encode(XdrEncoder out, ByteBuffer value) {
            out.putFixed(value);
            out.putFixed(ByteBuffer.allocate(FILLER_BYTES));
        }

        @Override
        public ByteBuffer decode(XdrDecoder in) {
            ByteBuffer view = in.view(VIEW_BYTES).orElseThrow();
            in.skip(FILLER_BYTES);
            return view;
        }

        @Override
        public XdrSize size() {
            return XdrSize.of(VIEW_BYTES + FILLER_BYTES);
        }
    }

    @Test
    void bulkArgumentsAndResultsMayBeKept() throws Exception {
        assertKeptAtBothEnds(KEEP, LENGTHS);
    }

    @Test
    void aCodecsViewsMayBeKept() throws Exception {
        assertKeptAtBothEnds(PROGRAM.procedure(9, new ViewCodec(), new ViewCodec()), ViewCodec.VIEW_BYTES);
    }

    private void assertKeptAtBothEnds(Procedure<ByteBuffer, ByteBuffer> procedure, int... lengths) throws Exception {
        List<ByteBuffer> arguments = new CopyOnWriteArrayList<>();
        RdsAddress server = serve(Store.server().handle(procedure, (bytes, caller) -> {
            arguments.add(bytes);
            return bytes;
        }));
        RpcClient client = client();
        List<ByteBuffer> sent = new ArrayList<>();
        List<ByteBuffer> results = new ArrayList<>();

        for (int length : lengths) {
            for (int value = 1; value <= 4; value++) {
                sent.add(filled(length, value));
                results.add(client.call(server, procedure, filled(length, value)));
            }
        }

        assertThat(arguments).isEqualTo(sent);
        assertThat(results).isEqualTo(sent);
    }

    @Test
    void oneStoredBufferAnswersManyCallsAtOnceAndIsLeftAsItWas() throws Exception {
        List<ByteBuffer> stored = new ArrayList<>();
        for (int length : LENGTHS) {
            stored.add(Store.direct(length).position(3).mark());
            stored.add(ByteBuffer.wrap(Store.bytes(length)).position(3).mark());
        }
        Procedure<Integer, ByteBuffer> get = PROGRAM.procedure(9, Xdr.INT, Xdr.bulk(100_000));
        RdsAddress server = serve(Store.server().handle(get, (index, caller) -> stored.get(index)));
        RpcClient client = clientOf(server);

        for (int i = 0; i < stored.size(); i++) {
            int index = i;
            ByteBuffer expected = ByteBuffer.wrap(Store.bytes(LENGTHS[i / 2])).position(3);
            List<CompletableFuture<ByteBuffer>> calls = IntStream.range(0, 8)
                    .mapToObj(unused -> client.callAsync(server, get, index))
                    .toList();
            for (CompletableFuture<ByteBuffer> call : calls) {
                assertThat(Await.result(call)).isEqualTo(expected);
            }
            client.call(server, ECHO, filled(LENGTHS[i / 2], 1));
            assertThat(stored.get(i)).isEqualTo(expected);
            assertThat(stored.get(i).reset().position()).isEqualTo(3);
        }
    }

    @Test
    void pooledArgumentsWorkDuringTheirCallAndThrowAfterIt() throws Exception {
        List<PooledBytes> kept = new CopyOnWriteArrayList<>();
        ByteArrayOutputStream written = new ByteArrayOutputStream();
        RdsAddress server = serve(Store.server().maxHandlers(1).handle(BORROW, (bytes, caller) -> {
            kept.add(bytes);
            bytes.writeTo(Channels.newChannel(written));
            return bytes;
        }));
        RpcClient client = client();

        for (int length : LENGTHS) {
            ByteBuffer sent = Store.direct(length);
            written.reset();
            PooledBytes result = client.call(server, BORROW, PooledBytes.of(sent));
            assertWorks(client, server); // With one handler, the call before it has ended.

            assertThat(written.toByteArray()).isEqualTo(Store.bytes(length));
            ByteBuffer tail = ByteBuffer.allocate(length);
            assertThat(result.copyTo(1, tail)).isEqualTo(length - 1);
            assertThat(tail.flip()).isEqualTo(sent.slice(1, length - 1));
            assertThat(List.of(result.get(1), result.getInt(1), result.getLong(1)))
                    .isEqualTo(List.of(sent.get(1), sent.getInt(1), sent.getLong(1)));

            PooledBytes late = kept.get(kept.size() - 1);
            assertThatIllegalStateException().isThrownBy(() -> late.get(0)).withMessageContaining("Xdr.bulk");
            assertThatIllegalStateException().isThrownBy(() -> late.copyTo(0, tail));
            assertThatIllegalStateException().isThrownBy(() -> late.writeTo(Channels.newChannel(written)));
            assertThatIllegalStateException().isThrownBy(() -> client.call(server, BORROW, late));
        }
    }

    private static ByteBuffer filled(int length, int value) {
        byte[] bytes = new byte[length];
        Arrays.fill(bytes, (byte) value);
        return ByteBuffer.wrap(bytes);
    }
}
