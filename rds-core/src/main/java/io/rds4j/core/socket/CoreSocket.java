package io.rds4j.core.socket;

import io.rds4j.Datagram;
import io.rds4j.DatagramView;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.NotConnectedException;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.SendBuffer;
import io.rds4j.SendStatus;
import io.rds4j.SendSummary;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.BitFlags;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.rdma.SocketRegions;
import io.rds4j.core.send.Flow;
import io.rds4j.core.transport.Cork;
import io.rds4j.core.transport.SocketServices;
import io.rds4j.core.transport.SocketServices.Reach;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A bound port: its two halves, its options and its closing. */
final class CoreSocket implements RdsSocket, SocketServices.Provider {
    /** A close of any kind has begun. */
    private static final int CLOSING = 0;

    /** A close has begun that reads nothing more. */
    private static final int CLOSED = 1;

    final PortTable ports;
    final Receiver receiver;
    final Sender sender;
    final SocketRegions regions;

    private final BitFlags flags = new BitFlags();
    private final RdsAddress address;
    private final BriefLock watchLock = new BriefLock();
    private final ReadyCallback onReadable;
    private final ReadyCallback onWritable;
    private volatile CoreSelector.Watch[] watches = {};
    private volatile @Nullable RdsAddress remote;
    private final AtomicReference<@Nullable AsyncClose> asyncClose = new AtomicReference<>();

    private final AtomicReference<@Nullable Task> onClosing = new AtomicReference<>();

    CoreSocket(PortTable ports, RdsAddress address) {
        this.ports = ports;
        this.address = address;
        regions = new SocketRegions(ports.regions(), ports.context.control());
        receiver = new Receiver(this, address.port(), ports.context);
        sender = new Sender(this, address.port(), ports, receiver.notifications);
        onReadable = new ReadyCallback(this, receiver.waiter, receiver::isReadable, () -> {});
        onWritable = new ReadyCallback(this, sender.waiter, sender.readiness::isReady, sender.readiness::onReported);
    }

    @Override
    public RdsAddress localAddress() {
        return address;
    }

    @Override
    public void connect(RdsAddress destination) throws RdsException {
        checkOpen();
        RouteCache.checkDestination(destination);
        remote = destination;
    }

    @Override
    public Optional<RdsAddress> remoteAddress() {
        return Optional.ofNullable(remote);
    }

    @Override
    public RdsAddress sourceOf(RdsAddress destination) {
        return ports.connections.sourceOf(ports.endpoint, destination.node()).port(destination.port());
    }

    @Override
    public void send(ByteBuffer payload, RdsAddress destination) throws RdsException {
        sender.send(Payload.SINGLE, payload, destination);
    }

    @Override
    public void send(byte[] payload, RdsAddress destination) throws RdsException {
        sender.send(payload, destination);
    }

    @Override
    public void send(ByteBuffer payload) throws RdsException {
        sender.send(Payload.SINGLE, payload, connected());
    }

    @Override
    public SendStatus trySend(ByteBuffer payload, RdsAddress destination) throws RdsException {
        return sender.trySend(Payload.SINGLE, payload, destination);
    }

    @Override
    public SendStatus sendWhileUp(ByteBuffer payload, RdsAddress destination) throws RdsException {
        return sender.sendWhileUp(payload, destination);
    }

    @Override
    public CompletableFuture<Delivery> sendAsync(ByteBuffer payload, RdsAddress destination) throws RdsException {
        return sender.sendAsync(payload, destination);
    }

    @Override
    public int sendBatch(ByteBuffer[] payloads, int offset, int count, RdsAddress destination) throws RdsException {
        return sender.sendBatch(payloads, offset, count, destination);
    }

    @Override
    public CompletableFuture<Delivery> sendWithReceipt(ByteBuffer payload, RdsAddress destination) throws RdsException {
        return sender.sendWithReceipt(payload, destination);
    }

    @Override
    public SendStatus sendmsg(OutgoingMessage message) throws RdsException {
        message.markSent();
        RdsAddress destination = message.destination();
        return sender.sendmsg(message, destination == null ? connected() : destination);
    }

    @Override
    public SendBuffer claim(int capacity) throws RdsException {
        return sender.claim(capacity);
    }

    @Override
    public int poll(DatagramView.Handler handler, int limit) throws IOException {
        return receiver.poll(Objects.requireNonNull(handler), limit);
    }

    @Override
    public void onReady(RdsSelector.Interest interest, Runnable callback) throws RdsClosedException {
        ReadyCallback side = switch (interest) {
            case READ -> onReadable;
            case WRITE -> onWritable;
        };
        side.set(Objects.requireNonNull(callback));
    }

    @Override
    public Datagram receive() throws RdsException {
        return receiver.receive();
    }

    @Override
    public RdsAddress receive(ByteBuffer into) throws RdsException {
        return receiver.receive(into);
    }

    @Override
    public @Nullable RdsAddress tryReceive(ByteBuffer into) throws RdsException {
        return receiver.tryReceive(into);
    }

    @Override
    public int receiveBatch(ByteBuffer[] into, RdsAddress[] sources) throws RdsException {
        return receiver.receiveBatch(into, sources);
    }

    @Override
    public boolean recvmsg(IncomingMessage message) throws RdsException {
        return receiver.recvmsg(message);
    }

    @Override
    public Region getRegion(ByteBuffer buffer, RegionOption... options) throws RdsException {
        checkOpen();
        return regions.add(buffer, List.of(options));
    }

    @Override
    public Region getRegionFor(RdsAddress destination, ByteBuffer buffer, RegionOption... options) throws RdsException {
        checkOpen();
        sender.prepareForRdma(destination);
        return getRegion(buffer, options);
    }

    @Override
    public void freeRegion(RdmaCookie cookie) throws RdsException {
        checkOpen();
        regions.get(cookie).close();
    }

    @Override
    public void flushRegions() {
        regions.flush();
    }

    @Override
    public RemoteBuffer remote(RdsAddress owner, RdmaCookie cookie) {
        RouteCache.checkDestination(owner);
        return new CoreRemoteBuffer(this, owner, Objects.requireNonNull(cookie));
    }

    @Override
    public long cancelSentTo(RdsAddress destination) throws RdsException {
        checkOpen();
        return ports.context.control().lock().get(() -> sender.cancel(destination));
    }

    @Override
    public SendSummary drain(Duration timeout) throws RdsException {
        return sender.drain(timeout);
    }

    @Override
    public SendSummary sendSummary() {
        return sender.account.summary();
    }

    @Override
    public void setSendTimeout(@Nullable Duration timeout) {
        sender.setTimeout(timeout);
    }

    @Override
    public void setReceiveTimeout(@Nullable Duration timeout) {
        receiver.setTimeout(timeout);
    }

    @Override
    public void setPath(int path) {
        checkRange("path", path, MAX_PATHS - 1);
        sender.account.changeLane(lane -> new LaneId(lane.typeOfService(), path));
    }

    @Override
    public void setTypeOfService(int typeOfService) {
        checkRange("type of service", typeOfService, 0xFF);
        sender.account.changeLane(lane -> new LaneId(typeOfService, lane.path()));
    }

    private static void checkRange(String what, int value, int most) {
        if (value < 0 || value > most) {
            throw new IllegalArgumentException("the " + what + " must be from 0 to " + most + ", not " + value);
        }
    }

    @Override
    public void setSendLimit(int bytes) {
        sender.account.setLimit(positive(bytes));
        sender.wakeAll();
    }

    @Override
    public void setDestinationLimit(int bytes) {
        sender.account.setDestinationLimit(positive(bytes));
        sender.wakeAll();
    }

    @Override
    public int sendLimit() {
        return sender.account.limit();
    }

    @Override
    public void setReceiveLimit(int bytes) {
        receiver.inbox.setLimit(positive(bytes));
    }

    @Override
    public int receiveLimit() {
        return receiver.inbox.limit();
    }

    @Override
    public void setCongestionMonitor(boolean on) {
        receiver.notifications.setMonitoring(on);
    }

    @Override
    public void setPortMonitor(boolean on) {
        receiver.notifications.setMonitoringPorts(on);
    }

    @Override
    public void setTimestamps(boolean on) {
        receiver.inbox.setTimestamps(on);
    }

    @Override
    public void setLatencyTracing(boolean on) {
        receiver.inbox.setTracing(on);
    }

    @Override
    public boolean isOpen() {
        return !flags.test(CLOSING);
    }

    @Override
    public void shutdownInput(Duration grace) throws RdsException {
        receiver.shutDown(Objects.requireNonNull(grace));
    }

    @Override
    public long close(Duration linger) {
        return closeWarningOfUnread(linger).unconfirmed();
    }

    @Override
    public void close() {
        closeWarningOfUnread(ports.linger).warnOfUnconfirmed("Closing " + address);
    }

    @Override
    public CompletableFuture<SendSummary> closeAsync() {
        asyncClose.compareAndSet(null, new AsyncClose());
        AsyncClose closing = Objects.requireNonNull(asyncClose.get());
        stopSending();
        receiver.refuse();
        closing.begin();
        return closing.done.copy();
    }

    private Losses closeWarningOfUnread(Duration linger) {
        if (!beginClosing()) {
            return Losses.NONE;
        }
        long reported = reportedFailures();
        long unread = stopReceiving();
        sender.linger(Deadlines.after(Deadlines.nanos(linger)));
        ports.connections.cancelAll(List.of(sender.account));
        sender.onCancelled();
        regions.close();
        // A closing node skips this: its goodbye frees the senders, and their next datagrams wait for its restart.
        receiver.inbox.releaseSenders();
        ports.release(this); // Only now, since the frames in a send log name their socket by its port.
        Losses losses = new Losses(unconfirmed() - reported, unread);
        losses.warnOfUnread("Closing " + address);
        return losses;
    }

    @Override
    public String toString() {
        return "RdsSocket[" + address + "]";
    }

    /** Returns how many failures the program has been told of. The caller must tell it of the rest. */
    long reportedFailures() {
        return sender.account.countReported(receiver.notifications::takeUnreported);
    }

    /** Counts all that has failed, and all that has no outcome yet. */
    long unconfirmed() {
        SendSummary summary = sendSummary();
        return summary.failed() + summary.failedOperations() + summary.pending() + summary.pendingOperations();
    }

    /** Stops sending. Returns false if that was done already; otherwise {@link #stopReceiving} must follow. */
    boolean beginClosing() {
        boolean first = !flags.testAndSet(CLOSED);
        // Every closer does these, since the first may be only half way through when the node stops.
        stopSending();
        return first;
    }

    private void stopSending() {
        flags.set(CLOSING);
        sender.close();
        onReadable.onClosed();
        onWritable.onClosed();
        Task told = onClosing.getAndSet(null);
        if (told != null) {
            ports.events.execute(told);
        }
    }

    /** Returns how many datagrams it discarded. */
    long stopReceiving() {
        long unread = receiver.close();
        for (CoreSelector.Watch watch : watches) {
            watch.cancel();
        }
        return unread;
    }

    void checkOpen() throws RdsClosedException {
        if (!isOpen()) {
            throw new RdsClosedException("the socket " + address + " is closed");
        }
    }

    /** Returns whether a close has begun that reads nothing more. */
    boolean isClosed() {
        return flags.test(CLOSED);
    }

    void checkReadable() throws RdsClosedException {
        if (isClosed()) {
            checkOpen();
        }
    }

    /** Says, under any locks, whether a thread or a callback waits for a datagram. A selector is made to look, and says so itself. */
    boolean hasReader() {
        signalSelectors();
        return receiver.waiter.queue.hasSleepers() || onReadable.isSet();
    }

    /** Called under any locks, when nothing is pending. */
    void onDrained() {
        AsyncClose closing = asyncClose.get();
        if (closing != null) {
            closing.schedule();
        }
    }

    /** Called after a read. */
    void onTaken() {
        if (!isOpen() && receiver.inbox.isEmpty() && sender.account.isDrained()) {
            onDrained();
        }
    }

    void signalReadable() {
        onReadable.signal();
        signalSelectors();
    }

    void signalWritable() {
        onWritable.signal();
        signalSelectors();
    }

    private void signalSelectors() {
        for (CoreSelector.Watch watch : watches) {
            watch.signal();
        }
    }

    void addWatch(CoreSelector.Watch watch) {
        watchLock.run(() ->
                watches = Stream.concat(Stream.of(watches), Stream.of(watch)).toArray(CoreSelector.Watch[]::new));
    }

    void removeWatch(CoreSelector.Watch watch) {
        watchLock.run(() ->
                watches = Stream.of(watches).filter(other -> other != watch).toArray(CoreSelector.Watch[]::new));
    }

    private RdsAddress connected() throws RdsException {
        checkOpen();
        RdsAddress destination = remote;
        if (destination == null) {
            throw new NotConnectedException("the send names no destination, and " + address + " is not connected");
        }
        return destination;
    }

    private static int positive(int bytes) {
        if (bytes <= 0) {
            throw new IllegalArgumentException("a limit must be positive, not " + bytes);
        }
        return bytes;
    }

    @Override
    public SocketServices services() {
        return new Services();
    }

    private final class Services implements SocketServices {
        private final IoLoop control = ports.context.control();

        @Override
        public SendStatus trySend(ByteBuffer payload, RdsAddress destination, @Nullable Cork cork) throws RdsException {
            return sender.trySend(Payload.SINGLE, payload, destination, cork);
        }

        @Override
        public Reach reach(RdsAddress destination) {
            return ports.connections.reach(ports.endpoint, destination.node());
        }

        @Override
        public boolean hasPendingTo(RdsAddress destination) {
            return control.lock()
                    .get(() -> !flows(destination).stream().allMatch(flow -> flow.queue.flows.isIdle(flow)));
        }

        @Override
        public boolean editUnsent(RdsAddress destination, Predicate<ByteBuffer> editor) {
            return control.lock().get(() -> flows(destination).stream().anyMatch(flow -> flow.editUnsent(editor)));
        }

        @Override
        public void cancelOperations(RdsAddress destination) {
            control.lock().run(() -> flows(destination).forEach(Flow::cancelOperations));
        }

        private List<Flow> flows(RdsAddress destination) {
            return ports.connections.flows(ports.endpoint, sender.account, destination);
        }

        @Override
        public void discardSentTo(RdsAddress destination) {
            control.lock().run(() -> sender.cancel(destination));
        }

        @Override
        public void onClosing(Runnable action) {
            onClosing.set(Task.of(action));
            if (!isOpen() && onClosing.getAndSet(null) != null) {
                action.run();
            }
        }

        @Override
        public @Nullable Stepper stepper() {
            return ports.owner.hasThreads
                    ? null
                    : new Stepper(
                            control::now,
                            control::newUnlockedWork,
                            ports.events,
                            control.lock().get(() -> ports.context.random().nextLong()));
        }
    }

    /** Ends a {@link #closeAsync} on the event thread, once that loses nothing. */
    private final class AsyncClose extends Task {
        final CompletableFuture<SendSummary> done = new CompletableFuture<>();

        private final AtomicBoolean queued = new AtomicBoolean();

        /** Keeps one thread from completing the future while another is still freeing the port. */
        private final BriefLock lock = new BriefLock();

        private volatile boolean begun;

        /** An outcome that is known already must not depend on the event thread, which a closed node has ended. */
        void begin() {
            begun = true;
            finish();
        }

        void schedule() {
            if (begun && !queued.getAndSet(true)) {
                ports.events.execute(this);
            }
        }

        @Override
        public void run() {
            queued.set(false);
            finish();
        }

        private void finish() {
            if (sender.isDrainedForGood()) {
                lock.run(() -> {
                    if (receiver.inbox.isEmpty()) {
                        closeWarningOfUnread(Duration.ZERO).warnOfUnconfirmed("Closing " + address);
                    }
                });
                done.complete(sendSummary());
            }
        }
    }
}
