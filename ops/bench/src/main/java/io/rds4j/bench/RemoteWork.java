package io.rds4j.bench;

import io.rds4j.bench.endpoint.Endpoint;
import io.rds4j.bench.endpoint.Role;
import io.rds4j.bench.endpoint.RpcCalls;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;

/** The measured loops of RDMA reads and of calls. */
final class RemoteWork {
    private final Endpoint endpoint;
    private final Conversation conversation;
    private final ByteBuffer bulk = ByteBuffer.allocateDirect(Endpoint.READ_BYTES);
    private final ByteBuffer small = ByteBuffer.allocate(Endpoint.SMALL_BYTES);
    private final byte[] pattern = new byte[Endpoint.READ_BYTES];
    private final byte[] zeros = new byte[Endpoint.READ_BYTES];

    RemoteWork(Endpoint endpoint, Conversation conversation) {
        this.endpoint = endpoint;
        this.conversation = conversation;
        new Random(1).nextBytes(pattern);
    }

    /** The contender may change the first byte, so it is not checked. */
    long fetch(Role role, long endNanos) throws IOException {
        if (role == Role.RESPONDER) {
            endpoint.offer(bulk.clear().put(0, pattern), endNanos);
            return 0;
        }
        long count = endpoint.fetch(bulk.clear().put(0, zeros), endNanos);
        if (!bulk.clear().position(1).equals(ByteBuffer.wrap(pattern).position(1))) {
            throw new IOException("the fetched bytes are wrong");
        }
        return count;
    }

    /** Datagrams say when the server is open and when the calls are over. */
    long call(Role role, boolean bulky, long endNanos) throws IOException {
        RpcCalls calls = endpoint.calls(pattern);
        if (role == Role.RESPONDER) {
            signal();
            endpoint.receive();
            return 0;
        }
        endpoint.receive();
        long count = bulky ? calls.push(bulk.clear().put(0, pattern), endNanos) : echo(calls, endNanos);
        signal();
        return count;
    }

    private void signal() throws IOException {
        conversation.sendNow(endpoint, Endpoint.SMALL_BYTES, BenchMessage.DONE, 0);
    }

    private long echo(RpcCalls calls, long endNanos) throws IOException {
        long count = 0;
        for (boolean last = false; !last; count++) {
            long startNanos = System.nanoTime();
            last = startNanos - endNanos >= 0;
            calls.echo(small.putLong(0, count).array());
            conversation.record(System.nanoTime() - startNanos);
        }
        return count;
    }
}
