package io.rds4j.rpc.contract;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.inline;
import static io.rds4j.rpc.contract.Messages.join;
import static io.rds4j.rpc.contract.Messages.success;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Messages.wordsOf;
import static io.rds4j.rpc.contract.Store.ECHO;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Our server and our client, each against a peer that breaks the rules. */
public abstract class WireContract extends Ends {
    private static final int XID = 77;
    private static final int HANDLE = 0x1234;
    private static final int LARGE = 15 << 20;
    private static final int[] MSG = {XID, 1, 1, 0};
    private static final int[] NOMSG = {XID, 1, 1, 1};
    private static final int[] NO_MORE_CHUNKS = {0, 0, 0};

    protected abstract RawPeer rawClient(RdsAddress server) throws Exception;

    protected abstract RawPeer rawServer() throws Exception;

    /** Returns what our server grants. */
    protected abstract int credits();

    /** Returns a number that changes if the server reads or writes at a handle that does not exist. */
    protected abstract long rdmaTraces(RawPeer client);

    private static int[] read(int position, int length) {
        return words(1, position, HANDLE, length, 0, 0);
    }

    private static Map<String, int[]> badChunks() {
        int[] echo = call(XID, ECHO, LARGE);
        Map<String, int[]> cases = new LinkedHashMap<>();
        cases.put("a huge count of write segments", join(MSG, words(0, 1, 0x7fff_ffff, 0, 0), echo));
        cases.put("a huge count of reply segments", join(MSG, words(0, 0, 1, -1), echo));
        cases.put("an unaligned position", join(MSG, read(42, LARGE), NO_MORE_CHUNKS, echo));
        cases.put("a position past the end", join(MSG, read(48, LARGE), NO_MORE_CHUNKS, echo));
        cases.put("overlapping chunks", join(MSG, read(40, LARGE), read(44, 8), NO_MORE_CHUNKS, echo));
        cases.put("a negative length", join(MSG, read(44, -4), NO_MORE_CHUNKS, echo));
        cases.put("a sum that wraps", join(MSG, read(44, 0x7fff_fffc), read(44, 0x7fff_fffc), NO_MORE_CHUNKS, echo));
        cases.put("an address that wraps", join(MSG, words(1, 44, HANDLE, LARGE, -1, -8), NO_MORE_CHUNKS, echo));
        cases.put("a call above the limit", join(NOMSG, read(0, 1 << 30), NO_MORE_CHUNKS));
        cases.put("a list that is cut short", join(MSG, words(1, 44, HANDLE, LARGE)));
        cases.put("a marker of 2", join(MSG, words(2, 0, 0), echo));
        cases.put("NOMSG with no chunk", join(NOMSG, NO_MORE_CHUNKS));
        cases.put("MSG with a long call", join(MSG, read(0, LARGE), NO_MORE_CHUNKS, echo));
        cases.put("MSGP", join(words(XID, 1, 1, 2), NO_MORE_CHUNKS, echo));
        cases.put("unequal xids", join(MSG, read(44, LARGE), NO_MORE_CHUNKS, call(XID + 1, ECHO, LARGE)));
        return cases;
    }

    @Test
    void badChunkListsGetTheirErrorWithNoRdmaAndNoLargeAllocation() throws Exception {
        RawPeer client = rig.own(rawClient(serve(Store.server())));
        assertServes(client);
        long traces = rdmaTraces(client);
        long direct = directBytes();
        for (Map.Entry<String, int[]> bad : badChunks().entrySet()) {
            assertThat(ask(client, bad.getValue())).as(bad.getKey()).containsExactly(XID, 1, credits(), 4, 2);
        }
        assertThat(ask(client, words(XID, 9, 1, 0, 0, 0, 0))).containsExactly(XID, 9, credits(), 4, 1, 1, 1);
        int[] garbage = join(inline(XID, credits()), words(XID, 1, 0, 0, 0, 4));
        assertThat(ask(client, join(MSG, read(44, LARGE), NO_MORE_CHUNKS, call(XID, ECHO, LARGE))))
                .as("an item above its codec's limit")
                .isEqualTo(garbage);
        assertThat(ask(client, join(MSG, read(44, LARGE), NO_MORE_CHUNKS, call(XID, ECHO, 8))))
                .as("a chunk that is longer than its item")
                .isEqualTo(garbage);
        assertThat(ask(client, join(MSG, read(44, LARGE), NO_MORE_CHUNKS, call(XID, INCREMENT, 8))))
                .as("a chunk that no item uses")
                .isEqualTo(garbage);
        assertServes(client);
        assertThat(rdmaTraces(client)).isEqualTo(traces);
        assertThat(directBytes() - direct).isLessThan(LARGE / 2);
    }

    @Test
    void badRpcHeadersGetTheirErrors() throws Exception {
        RawPeer client = rig.own(rawClient(serve(Store.server())));
        int[] start = Arrays.copyOf(call(XID, INCREMENT), 6);
        assertRpcReply(client, words(XID, 0, 3), words(1, 0, 2, 2));
        assertRpcReply(client, words(XID, 0, 2, 5), words(0, 0, 0, 4));
        assertRpcReply(client, join(start, words(6, 0, 0, 0, 1)), words(1, 1, 1));
        assertRpcReply(client, join(start, words(1, 0x7fff_fff0, 0, 0, 1)), words(1, 1, 1));
        assertRpcReply(client, join(start, words(1, 20, 0, 0, 0, 0, -1, 0, 0, 1)), words(1, 1, 1));
        assertRpcReply(client, join(start, words(0, 0, 0, 404, 1)), words(1, 1, 3));
        assertServes(client);
    }

    private void assertRpcReply(RawPeer client, int[] call, int[] reply) throws Exception {
        assertThat(ask(client, join(inline(XID, 1), call)))
                .isEqualTo(join(inline(XID, credits()), words(XID, 1), reply));
    }

    /** There are more than a connection has receives, so each must be posted again. */
    @Test
    void messagesThatAreNotCallsGetNoAnswer() throws Exception {
        RawPeer client = rig.own(rawClient(serve(Store.server())));
        for (int round = 0; round < 2; round++) {
            for (int length = 1; length < 28; length++) {
                client.send(bytesOf(words(XID, 7, 1, 0, 0, 0, 0)).limit(length));
            }
            client.send(bytesOf(words(XID, 1, 1, 3, 0, 0, 0)));
            client.send(bytesOf(words(XID, 1, 1, 4, 2)));
            client.send(bytesOf(inline(XID, 1), success(XID)));
            assertServes(client);
        }
    }

    @Test
    void aServerSurvivesDamagedCalls() throws Exception {
        RawPeer client = rig.own(rawClient(serve(Store.server())));
        Random random = new Random(6);
        for (int i = 0; i < 100; i++) {
            int[] damaged = join(inline(XID, 1), call(XID, ECHO, 8, 1, 2));
            damaged[1 + random.nextInt(damaged.length - 1)] =
                    random.nextBoolean() ? random.nextInt() : random.nextInt(5);
            client.send(bytesOf(damaged).limit(4 * damaged.length - random.nextInt(2) * random.nextInt(60)));
            client.send(bytesOf(inline(1000 + i, 1), call(1000 + i, INCREMENT, i)));
            int[] reply;
            do {
                reply = wordsOf(client.receive());
            } while (reply[0] == XID);
            assertThat(reply).isEqualTo(join(inline(1000 + i, credits()), success(1000 + i, i + 1)));
        }
    }

    private static int[] ask(RawPeer client, int[] message) throws Exception {
        client.send(bytesOf(message));
        return wordsOf(client.receive());
    }

    protected void assertServes(RawPeer client) throws Exception {
        assertThat(ask(client, join(inline(5, 1), call(5, INCREMENT, 41))))
                .isEqualTo(join(inline(5, credits()), success(5, 42)));
    }

    @Test
    void aClientDropsWhatIsNoReplyAndReportsErrors() throws Exception {
        RawPeer server = rig.own(rawServer());
        RpcClient client = client();
        CompletableFuture<Integer> call = client.callAsync(server.address(), INCREMENT, 1);
        int xid = server.receive().getInt();
        server.send(bytesOf(words(xid, 1, 1)));
        server.send(bytesOf(words(xid, 2, 1, 0, 0, 0, 0), success(xid, 7)));
        server.send(bytesOf(words(xid, 1, 1, 0, 0, 1, -1), success(xid, 7)));
        server.send(bytesOf(inline(xid + 1, 1), success(xid + 1, 7)));
        server.send(bytesOf(inline(xid, 1), success(xid, 2)));
        assertThat(Await.result(call)).isEqualTo(2);

        call = client.callAsync(server.address(), INCREMENT, 1);
        server.send(bytesOf(words(server.receive().getInt(), 1, 1, 4, 2)));
        assertFails(Reason.CHUNK_ERROR, true, call);
        call = client.callAsync(server.address(), INCREMENT, 1);
        server.send(bytesOf(words(server.receive().getInt(), 1, 1, 4, 1, 2, 3)));
        assertThat(assertFails(Reason.PROTOCOL_MISMATCH, false, call)).hasMessageContaining("versions 2 to 3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aReplyRevokesItsCallsHandlesEvenIfItIsBad(boolean good) throws Exception {
        RawPeer server = rig.own(rawServer());
        ByteBuffer into = ByteBuffer.allocateDirect(70_000);
        CompletableFuture<ByteBuffer> call = client().callAsync(
                        server.address(), ECHO, Store.direct(70_000), CallOptions.DEFAULT.withResultBuffers(into));
        TransportHeader offer = TransportHeader.read(server.receive());
        Segment source = offer.reads().get(0).segment();
        Segment target = offer.writes().get(0).segments().get(0);
        assertThat(server.reaches(source, true)).isTrue();
        assertThat(server.reaches(target, false)).isTrue();
        int length = good ? target.length() : target.length() + 4;
        int[] echo = {0, 1, 1, target.handle(), length, (int) (target.offset() >>> 32), (int) target.offset(), 0, 0};
        server.send(bytesOf(words(offer.xid(), 1, 1, 0), echo, success(offer.xid(), length)));
        if (good) {
            assertThat(Await.result(call)).isEqualTo(into);
        } else {
            assertFails(Reason.BAD_REPLY, true, call);
        }
        // A refusal ends a connection, so each run tries one.
        assertThat(good ? server.reaches(target, false) : server.reaches(source, true))
                .isFalse();
    }
}
