package io.rds4j.rpc.rdma;

import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.RpcPrivateData;
import io.rds4j.rpc.chunk.Transfer;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One reliable connection of a client or a server: its set-up, its completions and its close. The loop's lock guards it. */
final class VerbsConnection implements CmEndpoint.Handler {
    /** The largest message in either direction, which is what Linux offers too. */
    static final int INLINE_BYTES = 4096;

    static final RpcPrivateData OURS = new RpcPrivateData(false, INLINE_BYTES, INLINE_BYTES);

    /** What a client asks for and a server grants. */
    static final int CREDITS = 32;

    /** A call has one read chunk, since Linux restores an item's padding only then. */
    static final CarrierProfile PROFILE = new CarrierProfile(INLINE_BYTES, CREDITS, INLINE_BYTES / 2, 1);

    /** A Linux client that gives up on a call takes its credit back at once, so it can overrun the grant a little. */
    static final int RECEIVES = CREDITS + 8;

    /** A receive's id is its slot. */
    static final long SEND_ID = -1;

    static final long RDMA_ID = -2;

    /** Receives a connection's events. Only {@link #onClosed} may be called on a thread other than the loop's. */
    interface Owner {
        /** Returns how deep in handlers the calls of a connection that dials are made. */
        default int depth() {
            return 0;
        }

        /** On the side that dialled, the private data is the acceptor's. */
        void onEstablished(byte[] privateData);

        /**
         * Takes a copy of a message. Its slot receives nothing more until it is {@linkplain VerbsConnection#repost posted
         * again}.
         */
        void onMessage(ByteBuffer message, int slot);

        void onClosed(String reason);
    }

    private final DeviceLoop loop;
    private final Owner owner;
    private @Nullable CmEndpoint endpoint;
    private @Nullable CompletionQueue completions;
    private @Nullable QueuePair queuePair;
    private @Nullable MessageBuffers buffers;
    private @Nullable TransferPipeline transfers;
    private @Nullable String failure;
    private boolean pollScheduled;
    private boolean closed;

    VerbsConnection(DeviceLoop loop, Owner owner) {
        this.loop = loop;
        this.owner = owner;
    }

    /** Begins to connect. If it throws, the owner is not called. */
    void dial(InetAddress address, int port, int udpPort) throws IOException {
        endpoint = loop.context().connectionManager().resolve(address, port, udpPort, 0, this);
        loop.add(this);
    }

    /** Takes over a request. If it throws, the request was refused and the owner is not called. */
    void accept(CmEndpoint request) throws IOException {
        endpoint = request;
        try {
            openQueues(request);
            request.accept(PrivateDataWord.append(OURS.toBytes(), CREDITS), this);
        } catch (IOException refusal) {
            request.reject(new byte[0]);
            free();
            throw refusal;
        }
        loop.add(this);
    }

    private void openQueues(CmEndpoint end) throws IOException {
        int sendDepth = MessageBuffers.SENDS + TransferPipeline.DEPTH;
        completions = loop.context().createCompletionQueue(sendDepth + RECEIVES, this::schedulePoll);
        queuePair = end.createQueuePair(loop.domain(), completions, sendDepth, RECEIVES);
        buffers = new MessageBuffers(loop.domain(), queuePair);
        transfers = new TransferPipeline(loop.domain(), queuePair);
        buffers.start();
        completions.arm();
    }

    @Override
    public void onResolved() {
        try {
            openQueues(Objects.requireNonNull(endpoint));
            endpoint.connect(PrivateDataWord.append(OURS.toBytes(), owner.depth()));
        } catch (IOException cause) {
            onFailed(cause);
        }
    }

    @Override
    public void onEstablished(byte[] theirs) {
        owner.onEstablished(theirs);
    }

    @Override
    public void onDisconnected() {
        fail("the peer disconnected");
    }

    @Override
    public void onFailed(IOException cause) {
        fail(String.valueOf(cause.getMessage()));
    }

    /** Has the loop close the connection, after the messages that have already arrived. Only the first reason is kept. */
    void fail(String reason) {
        if (failure == null) {
            failure = reason;
            schedulePoll();
        }
    }

    private void schedulePoll() {
        if (!pollScheduled) {
            pollScheduled = true;
            loop.schedulePoll(this);
        }
    }

    boolean isWorking() {
        return failure == null && !closed;
    }

    boolean hasUnsent() {
        return buffers != null && buffers.hasUnsent();
    }

    boolean owns(@Nullable Object subject) {
        return subject != null && (subject.equals(queuePair) || subject.equals(completions));
    }

    void repost(int slot) {
        post(() -> Objects.requireNonNull(buffers).repost(slot));
    }

    /** Sends or queues a message. Just before the SEND it reposts the receive in {@code slot}, unless that is -1. */
    void send(ByteBuffer message, int slot) {
        post(() -> Objects.requireNonNull(buffers).send(message, slot));
    }

    /**
     * Performs READs or WRITEs. {@code onEnded} is told whether all succeeded, once the device no longer uses the buffers.
     */
    void transfer(List<Transfer> pieces, boolean read, Consumer<Boolean> onEnded) {
        if (isWorking()) {
            post(() -> Objects.requireNonNull(transfers).add(pieces, read, onEnded));
        } else {
            onEnded.accept(false);
        }
    }

    private interface Posting {
        void run() throws IOException;
    }

    private void post(Posting posting) {
        try {
            if (isWorking()) {
                posting.run();
            }
        } catch (IOException cause) {
            onFailed(cause);
        } catch (OutOfMemoryError full) {
            fail("the JVM's heap was full");
        }
    }

    /** Handles one batch of completions. Another poll is scheduled unless the queue was empty after it was armed. */
    void poll() {
        pollScheduled = false;
        if (closed) {
            return;
        }
        try {
            if (completions != null && (drain(completions) || (failure == null && armAndDrain(completions)))) {
                schedulePoll();
                return;
            }
        } catch (IOException cause) {
            onFailed(cause);
        }
        if (failure != null) {
            close(failure);
        }
    }

    private boolean armAndDrain(CompletionQueue queue) throws IOException {
        queue.arm();
        return drain(queue);
    }

    private boolean drain(CompletionQueue queue) throws IOException {
        int count = queue.poll();
        for (int i = 0; i < count && !closed; i++) {
            long id = queue.id(i);
            if (queue.status(i) != CompletionStatus.SUCCESS) {
                fail(CompletionStatus.describe(queue.status(i)));
            } else if (id == SEND_ID) {
                post(() -> Objects.requireNonNull(buffers).onSent());
            } else if (id == RDMA_ID) {
                post(() -> Objects.requireNonNull(transfers).onCompleted());
            } else {
                owner.onMessage(Objects.requireNonNull(buffers).copy((int) id, queue.bytes(i)), (int) id);
            }
        }
        return count > 0;
    }

    /** Disconnects now. */
    void close(String reason) {
        if (!closed) {
            free();
            loop.remove(this);
            owner.onClosed(failure == null ? reason : failure);
        }
    }

    private void free() {
        closed = true;
        if (endpoint != null) {
            endpoint.close();
        }
        if (completions != null) {
            completions.close();
        }
        if (buffers != null) {
            buffers.close();
        }
        if (transfers != null) {
            transfers.close();
        }
    }
}
