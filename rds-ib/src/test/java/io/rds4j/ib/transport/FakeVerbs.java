package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.AddressInUseException;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.BiConsumer;

/** A strict device for one thread. The test plays every peer, through the {@link FakeEndpoint}s. */
final class FakeVerbs implements DeviceContext, CmService {
    /** Everything that has been made and not closed. */
    final Set<Object> live = new HashSet<>();

    final Queue<Runnable> events = new ArrayDeque<>();
    final Queue<Runnable> completionEvents = new ArrayDeque<>();
    final List<FakeEndpoint> dialled = new ArrayList<>();
    final Map<Integer, BiConsumer<CmEndpoint, byte[]>> listeners = new HashMap<>();
    long lockableBytes = Long.MAX_VALUE;
    int regions;
    boolean keepsRnrDelay = true;
    int lastAwaitMillis;
    Runnable duringAwait = () -> {};

    /** What closing the context found still open. */
    final List<Object> abandoned = new ArrayList<>();

    /** The calls that make a link. */
    enum Step {
        RESOLVE,
        DOMAIN,
        COMPLETION_QUEUE,
        QUEUE_PAIR,
        PREPARE_RECEIVES,
        POST_RECEIVES,
        ARM,
        CONNECT,
        ACCEPT,
        RNR_DELAY
    }

    private Step failing;
    private int passesLeft;
    private Throwable failure;

    /** Makes the nth call of a step from now throw, counting from 1. */
    void failAt(Step step, int nth, Throwable thrown) {
        failing = step;
        passesLeft = nth;
        failure = thrown;
    }

    @SuppressWarnings("unchecked")
    <T extends Throwable> void pass(Step step) throws T {
        if (step == failing && --passesLeft == 0) {
            throw (T) failure;
        }
    }

    @Override
    public DeviceAttributes attributes() {
        return new DeviceAttributes(
                "fake0",
                1,
                "",
                0,
                0,
                0,
                0,
                0,
                4096,
                4096,
                0,
                0,
                0,
                0,
                0,
                false,
                false,
                DeviceAttributes.Ordering.STRICT);
    }

    @Override
    public CmService connectionManager() {
        return this;
    }

    @Override
    public ProtectionDomain createProtectionDomain() {
        pass(Step.DOMAIN);
        return track(new ProtectionDomain() {
            @Override
            public MemoryRegion register(ByteBuffer memory, int rights) throws IOException {
                ProtectionDomain.checkRights(memory, rights);
                return lock(memory);
            }

            @Override
            public long mostRegisteredBytes() {
                return lockableBytes;
            }

            @Override
            public void close() {
                live.remove(this);
            }
        });
    }

    @Override
    public int openObjects() {
        return live.size();
    }

    private MemoryRegion lock(ByteBuffer memory) throws IOException {
        if (memory.capacity() > lockableBytes) {
            throw new IOException("out of locked memory");
        }
        lockableBytes -= memory.capacity();
        regions++;
        return track(new Region(memory));
    }

    @Override
    public CompletionQueue createCompletionQueue(int capacity, Runnable onReady) {
        pass(Step.COMPLETION_QUEUE);
        return track(new Completions(capacity, onReady));
    }

    @Override
    public boolean dispatch() {
        return runOne(completionEvents) || runOne(events);
    }

    @Override
    public boolean dispatchCompletions(Runnable onOtherEvents) {
        if (!events.isEmpty()) {
            onOtherEvents.run();
        }
        return runOne(completionEvents);
    }

    private static boolean runOne(Queue<Runnable> pending) {
        Runnable event = pending.poll();
        if (event != null) {
            event.run();
        }
        return event != null;
    }

    @Override
    public void await(int timeoutMillis) {
        lastAwaitMillis = timeoutMillis;
        duringAwait.run();
    }

    @Override
    public void wakeup() {}

    @Override
    public void close() {
        abandoned.addAll(live);
        live.clear();
    }

    @Override
    public Listener bind(int wanted) throws IOException {
        int chosen = wanted == 0 ? 40000 : wanted;
        if (listeners.containsKey(chosen)) {
            throw new AddressInUseException("taken", null);
        }
        return track(new Listener() {
            @Override
            public int port() {
                return chosen;
            }

            @Override
            public void listen(BiConsumer<CmEndpoint, byte[]> onRequest) {
                listeners.put(chosen, onRequest);
            }

            @Override
            public void close() {
                live.remove(this);
            }
        });
    }

    @Override
    public CmEndpoint resolve(
            InetAddress remote, int port, int udpPort, int typeOfService, CmEndpoint.Handler handler) {
        pass(Step.RESOLVE);
        FakeEndpoint endpoint = track(new FakeEndpoint(this, remote, port, handler));
        endpoint.udpPort = udpPort;
        dialled.add(endpoint);
        endpoint.raise(CmEndpoint.Handler::onResolved);
        return endpoint;
    }

    /** Has a peer ask for a connection. */
    FakeEndpoint request(InetAddress remote, int port, byte[] privateData) {
        FakeEndpoint endpoint = track(new FakeEndpoint(this, remote, port, null));
        events.add(() -> listeners.get(port).accept(endpoint, privateData));
        return endpoint;
    }

    private <T> T track(T object) {
        live.add(object);
        return object;
    }

    final class Region implements MemoryRegion {
        final ByteBuffer memory;

        Region(ByteBuffer memory) {
            this.memory = memory;
        }

        @Override
        public int remoteKey() {
            throw new AssertionError("no peer may address the rings");
        }

        @Override
        public long remoteAddress() {
            throw new AssertionError("no peer may address the rings");
        }

        @Override
        public void close() {
            assertThat(live).as("endpoints that outlive a region").noneMatch(FakeEndpoint.class::isInstance);
            live.remove(this);
        }
    }

    final class Completions implements CompletionQueue {
        private final int capacity;
        private final Runnable onReady;
        private final Queue<Completion> queued = new ArrayDeque<>();
        private final List<Completion> taken = new ArrayList<>();
        boolean armed;
        int polls;

        Completions(int capacity, Runnable onReady) {
            this.capacity = capacity;
            this.onReady = onReady;
        }

        void add(long id, int status, int bytes) {
            queued.add(new Completion(id, status, bytes));
            assertThat(queued.size()).as("completions queued").isLessThanOrEqualTo(capacity);
            if (armed) {
                armed = false;
                completionEvents.add(onReady);
            }
        }

        @Override
        public int poll() {
            assertThat(live.contains(this)).as("the polled queue is open").isTrue();
            polls++;
            taken.clear();
            while (taken.size() < BATCH && !queued.isEmpty()) {
                taken.add(queued.remove());
            }
            return taken.size();
        }

        @Override
        public long id(int index) {
            return taken.get(index).id;
        }

        @Override
        public int status(int index) {
            return taken.get(index).status;
        }

        @Override
        public int bytes(int index) {
            return taken.get(index).bytes;
        }

        @Override
        public boolean hasImmediate(int index) {
            return false;
        }

        @Override
        public int immediate(int index) {
            return 0;
        }

        @Override
        public int sourceQueuePair(int index) {
            return 0;
        }

        @Override
        public void arm() {
            pass(Step.ARM);
            armed = true;
        }

        @Override
        public void close() {
            live.remove(this);
        }
    }

    private record Completion(long id, int status, int bytes) {}
}
