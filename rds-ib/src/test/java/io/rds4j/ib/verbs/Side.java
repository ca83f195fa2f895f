package io.rds4j.ib.verbs;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Consumer;

/** One context with a protection domain, a completion queue and a connection, and all that it has heard. */
public final class Side implements CmEndpoint.Handler {
    public static final int ALL_RIGHTS = MemoryRegion.LOCAL_WRITE
            | MemoryRegion.REMOTE_WRITE
            | MemoryRegion.REMOTE_READ
            | MemoryRegion.REMOTE_ATOMIC;

    /** Of each queue of the queue pair. */
    static final int DEPTH = 128;

    public final Device device;
    public final DeviceContext context;
    public final ProtectionDomain domain;
    public final CompletionQueue queue;

    /** What the device has reported, to any of its sides. */
    public final List<AsyncEvent> events;

    public CmEndpoint endpoint;
    public QueuePair queuePair;

    /** The private data of the request or, once connected, of the acceptance. */
    byte[] privateData;

    public boolean established;
    public boolean disconnected;
    public IOException failure;
    int notifications;

    /** Whether the pump takes completions from the queue. */
    public boolean polling = true;

    public final Queue<Completion> completions = new ArrayDeque<>();

    private final Pump pump;
    private boolean resolved;

    Side(Pump pump, Device device, List<AsyncEvent> events, boolean relaxedOrdering) throws IOException {
        this.pump = pump;
        this.device = device;
        this.events = events;
        context = device.openContext(device.address(), relaxedOrdering);
        domain = context.createProtectionDomain();
        queue = context.createCompletionQueue(4 * DEPTH, () -> notifications++);
    }

    /** Opens another context on the same device. */
    public Side sibling(boolean relaxedOrdering) throws IOException {
        return pump.open(device, events, relaxedOrdering);
    }

    /** Listens on a port, or on any for 0. The next request becomes this side's endpoint. */
    public CmService.Listener listen(int port) throws IOException {
        CmService.Listener listener = context.connectionManager().bind(port);
        listener.listen((requested, data) -> {
            endpoint = requested;
            privateData = data;
        });
        return listener;
    }

    /** Waits for a request, and makes its queue pair. */
    public void awaitRequest() throws IOException {
        pump.until("a request arrives", () -> endpoint != null);
        queuePair = endpoint.createQueuePair(domain, queue, DEPTH, DEPTH);
    }

    /** Finds the route to a listener, and makes the queue pair. */
    public void resolve(InetAddress address, int port, int udpPort) throws IOException {
        endpoint = context.connectionManager().resolve(address, port, udpPort, 0, this);
        pump.until("the route is found", () -> resolved || failure != null);
        assertThat(failure).isNull();
        queuePair = endpoint.createQueuePair(domain, queue, DEPTH, DEPTH);
    }

    public void dial(Side peer, int port, byte[] data) throws IOException {
        resolve(peer.device.address(), port, peer.device.udpPort());
        endpoint.connect(data);
    }

    public void connectTo(Side peer) throws IOException {
        try (CmService.Listener listener = peer.listen(0)) {
            dial(peer, listener.port(), new byte[0]);
            peer.awaitRequest();
            peer.endpoint.accept(new byte[0], peer);
            awaitEstablished();
            peer.awaitEstablished();
        }
    }

    public void awaitEstablished() throws IOException {
        pump.until("the connection is made", () -> established || failure != null);
        assertThat(failure).isNull();
    }

    public IOException awaitFailure() throws IOException {
        pump.until("the attempt fails", () -> failure != null);
        return failure;
    }

    /** Registers random bytes for local use. */
    public Memory memory(int length) throws IOException {
        return memory(length, MemoryRegion.LOCAL_WRITE);
    }

    public Memory memory(int length, int rights) throws IOException {
        return memory(domain, length, rights);
    }

    /** Leaves out the right to atomics if the device has none. */
    Memory memory(ProtectionDomain in, int length, int rights) throws IOException {
        return new Memory(in, length, device.attributes().atomics() ? rights : rights & ~MemoryRegion.REMOTE_ATOMIC);
    }

    /** Posts one receive into a range. */
    public void receive(long id, Memory memory, int offset, int length) throws IOException {
        receive(queuePair, id, memory, offset, length);
    }

    static void receive(WorkQueues queues, long id, Memory memory, int offset, int length) throws IOException {
        try (WorkQueues.Receives receives = queues.prepareReceives(id, memory.region, offset, length, length, 1)) {
            receives.post();
        }
    }

    /** Posts what the argument adds to an empty list. */
    public void post(Consumer<SendList> requests) throws IOException {
        SendList list = new SendList();
        requests.accept(list);
        queuePair.post(list);
    }

    /** Posts requests, and checks that the next completion is a success. */
    public void perform(Consumer<SendList> requests) throws IOException {
        post(requests);
        assertThat(next().status()).isEqualTo(CompletionStatus.SUCCESS);
    }

    /** Waits for the next completion. */
    public Completion next() throws IOException {
        pump.until("a work request completes", () -> !completions.isEmpty());
        return completions.remove();
    }

    /** Waits for the next completion, which must have this id and status. */
    public Completion expect(long id, int status) throws IOException {
        Completion completion = next();
        assertThat(completion).extracting(Completion::id, Completion::status).containsExactly(id, status);
        return completion;
    }

    public Completion expect(long id) throws IOException {
        return expect(id, CompletionStatus.SUCCESS);
    }

    /** Waits until the device has reported an event of this type, and returns the first. */
    public AsyncEvent awaitEvent(AsyncEvent.Type type) throws IOException {
        pump.until("the device reports " + type, () -> !events(type).isEmpty());
        return events(type).get(0);
    }

    public List<AsyncEvent> events(AsyncEvent.Type type) {
        List<AsyncEvent> found = new ArrayList<>(events);
        found.removeIf(event -> event.type() != type);
        return found;
    }

    boolean turn() throws IOException {
        boolean worked = context.dispatch();
        int count = polling ? queue.poll() : 0;
        for (int i = 0; i < count; i++) {
            completions.add(Completion.of(queue, i));
        }
        return worked || count > 0;
    }

    /** Closes the context abruptly. */
    public void close() {
        pump.forget(this);
        context.close();
    }

    @Override
    public void onResolved() {
        resolved = true;
    }

    @Override
    public void onEstablished(byte[] data) {
        established = true;
        privateData = data;
    }

    @Override
    public void onDisconnected() {
        disconnected = true;
    }

    @Override
    public void onFailed(IOException cause) {
        failure = cause;
    }

    @Override
    public String toString() {
        return "(established %s, disconnected %s, failure %s, completions %s, events %s, drops %s)"
                .formatted(established, disconnected, failure, completions, events, device.drops());
    }
}
