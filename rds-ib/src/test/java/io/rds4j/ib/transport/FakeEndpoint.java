package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/** An endpoint and its queue pair. Like a device, it reads a SEND's memory only when the SEND leaves. */
final class FakeEndpoint implements CmEndpoint, QueuePair {
    private final FakeVerbs verbs;
    private final InetAddress remote;
    private final Queue<Posted> sends = new ArrayDeque<>();
    private final Queue<Posted> receives = new ArrayDeque<>();
    private Handler handler;
    private int sendDepth;
    private int receiveDepth;

    final int port;
    int udpPort;
    ProtectionDomain domain;
    FakeVerbs.Completions completions;
    byte[] connectData;
    byte[] acceptData;
    byte[] rejectData;
    int rnrMicros;
    boolean refusePosts;
    boolean outOfMemory;
    boolean closed;

    FakeEndpoint(FakeVerbs verbs, InetAddress remote, int port, Handler handler) {
        this.verbs = verbs;
        this.remote = remote;
        this.port = port;
        this.handler = handler;
    }

    void raise(Consumer<Handler> event) {
        verbs.events.add(() -> {
            if (!closed) {
                event.accept(handler);
            }
        });
    }

    /** Lets up to this many posted SENDs leave, and returns them. */
    List<Sent> transmit(int most) {
        List<Sent> sent = new ArrayList<>();
        while (sent.size() < most && !sends.isEmpty()) {
            Posted send = sends.remove();
            sent.add(new Sent(Frames.copy(send.memory, 0, send.memory.capacity()), send.flags));
            if ((send.flags & SendList.SIGNALLED) != 0) {
                completions.add(send.id, CompletionStatus.SUCCESS, 0);
            }
        }
        return sent;
    }

    /** Has a SEND arrive, and returns false if no receive is posted. */
    boolean arrive(ByteBuffer send) {
        Posted receive = receives.poll();
        if (receive != null) {
            assertThat(receive.memory.capacity()).isEqualTo(4144);
            receive.memory.put(0, send, 0, send.limit());
            completions.add(receive.id, CompletionStatus.SUCCESS, send.limit());
        }
        return receive != null;
    }

    int postedReceives() {
        return receives.size();
    }

    @Override
    public InetAddress remoteAddress() {
        return remote;
    }

    @Override
    public QueuePair createQueuePair(ProtectionDomain domain, CompletionQueue queue, int sendDepth, int receiveDepth) {
        verbs.pass(FakeVerbs.Step.QUEUE_PAIR);
        completions = (FakeVerbs.Completions) queue;
        this.domain = domain;
        this.sendDepth = sendDepth;
        this.receiveDepth = receiveDepth;
        return this;
    }

    @Override
    public void connect(byte[] privateData) {
        verbs.pass(FakeVerbs.Step.CONNECT);
        connectData = privateData;
    }

    @Override
    public void accept(byte[] privateData, Handler newHandler) {
        verbs.pass(FakeVerbs.Step.ACCEPT);
        acceptData = privateData;
        handler = newHandler;
    }

    @Override
    public void reject(byte[] privateData) {
        rejectData = privateData;
    }

    @Override
    public void close() {
        closed = true;
        verbs.live.remove(this);
    }

    @Override
    public void post(SendList requests) throws IOException {
        assertThat(closed).isFalse();
        if (outOfMemory) {
            throw new OutOfMemoryError("no direct memory");
        }
        if (refusePosts) {
            throw new IOException("post refused");
        }
        for (int i = 0; i < requests.size(); i++) {
            sends.add(new Posted(
                    requests.get(i).id,
                    slice(requests.get(i).region(), requests.get(i).offset, requests.get(i).length),
                    requests.get(i).flags));
        }
        assertThat(sends.size()).as("SENDs posted").isLessThanOrEqualTo(sendDepth);
    }

    @Override
    public Receives prepareReceives(long id, MemoryRegion region, int offset, int length, int stride, int count) {
        verbs.pass(FakeVerbs.Step.PREPARE_RECEIVES);
        Receives chain = new Receives() {
            @Override
            public void post() {
                verbs.pass(FakeVerbs.Step.POST_RECEIVES);
                assertThat(closed).isFalse();
                for (int i = 0; i < count; i++) {
                    receives.add(new Posted(id, slice(region, offset + i * stride, length), 0));
                }
                assertThat(receives.size()).as("receives posted").isLessThanOrEqualTo(receiveDepth);
            }

            @Override
            public void close() {
                verbs.live.remove(this);
            }
        };
        verbs.live.add(chain);
        return chain;
    }

    @Override
    public int number() {
        return 17;
    }

    @Override
    public boolean setRnrDelay(int micros) {
        verbs.pass(FakeVerbs.Step.RNR_DELAY);
        rnrMicros = micros;
        return verbs.keepsRnrDelay;
    }

    private static ByteBuffer slice(MemoryRegion region, int offset, int length) {
        return ((FakeVerbs.Region) region).memory.slice(offset, length);
    }

    record Sent(ByteBuffer bytes, int flags) {
        boolean solicited() {
            return (flags & SendList.SOLICITED) != 0;
        }
    }

    private record Posted(long id, ByteBuffer memory, int flags) {}
}
