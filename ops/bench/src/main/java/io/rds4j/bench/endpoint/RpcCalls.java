package io.rds4j.bench.endpoint;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;

/** An RPC server on a node, and a client of the other end's, both with default settings. */
public final class RpcCalls {
    private static final int PORT = 4000;
    private static final Program PROGRAM = new Program(0x2000_0000, 1);
    private static final Procedure<byte[], byte[]> ECHO =
            PROGRAM.procedure(1, Xdr.fixedOpaque(Endpoint.SMALL_BYTES), Xdr.fixedOpaque(Endpoint.SMALL_BYTES));
    private static final Procedure<ByteBuffer, Integer> COUNT =
            PROGRAM.procedure(2, Xdr.bulk(Endpoint.READ_BYTES), Xdr.INT);
    private static final Procedure<ByteBuffer, Boolean> CHECK =
            PROGRAM.procedure(3, Xdr.bulk(Endpoint.READ_BYTES), Xdr.BOOL);

    private final RpcClient client;
    private final RdsAddress peer;

    RpcCalls(RdsNode node, NodeAddress other, byte[] pattern) throws IOException {
        RpcServer.builder()
                .handle(ECHO, (bytes, caller) -> bytes)
                .handle(COUNT, (bytes, caller) -> bytes.remaining())
                .handle(CHECK, (bytes, caller) -> bytes.equals(ByteBuffer.wrap(pattern)))
                .open(Carrier.rds(node), PORT);
        client = RpcClient.open(Carrier.rds(node));
        peer = other.port(PORT);
    }

    public void echo(byte[] message) throws IOException {
        if (!Arrays.equals(client.call(peer, ECHO, message), message)) {
            throw new IOException("a call's result is wrong");
        }
    }

    /** Passes a buffer until about the deadline, and returns how many times. The server compares the last. */
    public long push(ByteBuffer source, long endNanos) throws IOException {
        ArrayDeque<CompletableFuture<Integer>> inFlight = new ArrayDeque<>();
        long count = 0;
        do {
            for (; inFlight.size() < RdsEndpoint.READS_IN_FLIGHT && System.nanoTime() - endNanos < 0; count++) {
                inFlight.add(client.callAsync(peer, COUNT, source));
            }
            if (!inFlight.isEmpty() && inFlight.remove().join() != source.remaining()) {
                throw new IOException("an argument's length is wrong");
            }
        } while (!inFlight.isEmpty());
        if (!client.call(peer, CHECK, source)) {
            throw new IOException("an argument's bytes are wrong");
        }
        return count + 1;
    }
}
