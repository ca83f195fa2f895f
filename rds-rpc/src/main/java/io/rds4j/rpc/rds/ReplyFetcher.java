package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.client.ClientCall;
import io.rds4j.rpc.client.ResultMemory;
import io.rds4j.rpc.marshal.OfferedReply;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Fetches the long replies of one link, oldest first, into heap of their real size. The client's lock guards it. */
final class ReplyFetcher {
    /** Memory comes back on other threads, and nothing announces it. */
    private static final long RETRY_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

    /** One reply. */
    final class Fetch {
        private final Ring.Link<Fetch> place = new Ring.Link<>(this);
        private final ClientCall<?> call;
        private final RdsAddress from;
        private final TransportHeader header;
        private final ByteBuffer body;
        private final int length;
        private ChunkTransfers.@Nullable Job job;
        private boolean wanted = true;
        private boolean paused;

        private Fetch(ClientCall<?> call, RdsAddress from, TransportHeader header, ByteBuffer body, int length) {
            this.call = call;
            this.from = from;
            this.header = header;
            this.body = body;
            this.length = length;
        }

        /** The server keeps the reply until no read of it is left, since revoking it earlier could break the link. */
        void abandon() {
            wanted = false;
            if (job != null) {
                job.abort("the call was given up");
            } else {
                end(this);
            }
        }
    }

    private final RdsClient client;
    private final RdsLink link;
    private final ResultMemory memory;
    private final Work retry;
    private final Ring<Fetch> waiting = new Ring<>();
    private final Ring<Fetch> running = new Ring<>();
    private long heldBytes;
    private boolean advancing;

    ReplyFetcher(RdsClient client, RdsLink link) {
        this.client = client;
        this.link = link;
        memory = client.calls().results;
        retry = client.calls().newWork(this::advance);
    }

    void add(ClientCall<?> call, RdsAddress from, TransportHeader header, ByteBuffer body) throws ChunkException {
        Fetch fetch = new Fetch(call, from, header, body, new OfferedReply(header, body).length());
        if (fetch.length > client.calls().maxMessageBytes()) {
            end(fetch);
            link.onTooLong(call, fetch.length);
            return;
        }
        SentCall.of(call).fetch = fetch;
        waiting.add(fetch.place);
        advance();
    }

    /** Frees the memory of the fetches from a node that is down. They begin again when it is back. */
    void tick() {
        for (Fetch fetch : running.toList()) {
            if (fetch.job != null
                    && !fetch.paused
                    && client.services.reach(fetch.from).isDown()) {
                fetch.paused = true;
                fetch.job.abort("its server is down");
            }
        }
        advance();
    }

    private void advance() {
        if (advancing) {
            return;
        }
        advancing = true;
        try {
            for (Fetch next;
                    (next = waiting.first()) != null
                            && (!next.paused || client.services.reach(next.from).isUp()); ) {
                if (!memory.tryTake(heldBytes, next.length)) {
                    retry.queueAfter(RETRY_NANOS);
                    return;
                }
                start(next);
            }
        } finally {
            advancing = false;
        }
    }

    private void start(Fetch fetch) {
        heldBytes += fetch.length;
        running.add(fetch.place);
        fetch.paused = false;
        try {
            OfferedReply reply = new OfferedReply(fetch.header, fetch.body);
            fetch.job = client.transfers.newJob(
                    fetch.from, reply.plan(), true, failure -> client.lock().run(() -> onEnded(fetch, reply, failure)));
        } catch (IOException | OutOfMemoryError full) {
            release(fetch);
            fail(fetch, Reason.BUSY, "the JVM's heap has no room for its result");
            return;
        }
        fetch.job.start();
    }

    private void onEnded(Fetch fetch, OfferedReply reply, @Nullable IOException failure) {
        release(fetch);
        if (!fetch.wanted) {
            end(fetch);
        } else if (failure == null) {
            end(fetch);
            link.queue.onReply(link, fetch.header, fetch.body, reply);
        } else if (fetch.paused) {
            waiting.moveToFront(fetch.place);
        } else {
            end(fetch);
            link.queue.onLost(fetch.call, "its reply could not be fetched: " + failure.getMessage());
        }
        advance();
    }

    private void release(Fetch fetch) {
        fetch.place.unlink();
        fetch.job = null;
        heldBytes -= fetch.length;
        memory.release(fetch.length);
    }

    private void fail(Fetch fetch, Reason reason, String problem) {
        end(fetch);
        link.queue.onBadReply(link, fetch.call.xid(), reason, problem);
    }

    private void end(Fetch fetch) {
        fetch.place.unlink();
        if (fetch.wanted) {
            SentCall.of(fetch.call).fetch = null;
        }
        try {
            client.outbox.send(Notice.CANCELLED, fetch.call.xid(), Notice.NO_ATTEMPT, fetch.from);
        } catch (OutOfMemoryError full) {
            // The server frees the reply after the call's deadline.
        }
    }
}
