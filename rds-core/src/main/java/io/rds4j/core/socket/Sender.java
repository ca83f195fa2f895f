package io.rds4j.core.socket;

import io.rds4j.Counter;
import io.rds4j.DatagramTooLargeException;
import io.rds4j.Delivery;
import io.rds4j.Errno;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.SendBuffer;
import io.rds4j.SendStatus;
import io.rds4j.SendSummary;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Task;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.LoopAffinity;
import io.rds4j.core.peer.Context;
import io.rds4j.core.send.DepartedRoute;
import io.rds4j.core.send.Destination;
import io.rds4j.core.send.Envelope;
import io.rds4j.core.send.Route;
import io.rds4j.core.send.SendAccount;
import io.rds4j.core.transport.Cork;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The sending half of a socket. Thread-safe.
 *
 * <p>A send allocates only before it queues. So one that runs out of heap has done nothing, and waits as for any other room.
 */
final class Sender implements SendAccount.Listener {
    /** What a send does when there is no room. */
    private enum Wait {
        NEVER,
        WHILE_UP,
        FOR_ROOM
    }

    private static final Logger LOG = LoggerFactory.getLogger(Sender.class);

    final SendAccount account;
    final WriteReadiness readiness;
    final Waiter waiter;

    private final CoreSocket socket;
    private final Context context;
    private final Executor events;
    private final Notifications notifications;
    private final RouteCache routes;
    private final LoopAffinity affinity;
    private final HeapShortage heap;
    private final Sockets owner;
    private final AtomicBoolean warnedOfOverflow = new AtomicBoolean();
    private volatile long timeoutNanos = Deadlines.FOREVER;

    /** One condition object for the usual lone waiter, so that back-pressure makes no garbage. */
    private final AtomicReference<@Nullable RoomChanged> spareCondition = new AtomicReference<>();

    Sender(CoreSocket socket, int port, PortTable ports, Notifications notifications) {
        this.socket = socket;
        this.notifications = notifications;
        context = ports.context;
        events = ports.events;
        affinity = new LoopAffinity(context.loops());
        waiter = new Waiter(context.loops(), affinity);
        int limit = context.memory().socketLimit(SendAccount.USUAL_LIMIT, 2);
        account = new SendAccount(port, context.counters(), context.resources().shares(), limit, this);
        readiness = new WriteReadiness(account);
        routes = new RouteCache(ports, account);
        owner = ports.owner;
        heap = owner.heap;
    }

    @Override
    public void onRoom(Destination destination) {
        notifications.checkWatched(destination);
        socket.signalWritable();
        if (account.isDrained()) {
            if (waiter.queue.hasSleepers()) { // The account has just been changed atomically, which is fence enough.
                waiter.queue.wakeAll();
            }
            socket.onDrained();
        }
    }

    @Override
    public void onPortGone(RdsAddress destination, Delivery outcome) {
        notifications.onPortGone(destination, outcome);
    }

    /** Has every send that waits, or that was refused, try again. */
    void wakeAll() {
        routes.wakeAll();
        account.onRoom();
        waiter.queue.wakeAll();
        socket.signalWritable();
    }

    void setTimeout(@Nullable Duration timeout) {
        timeoutNanos = Deadlines.nanos(timeout);
    }

    long timeoutNanos() {
        return timeoutNanos;
    }

    SendBuffer claim(int capacity) throws RdsException {
        if (capacity < 0) {
            throw new IllegalArgumentException("the capacity must not be negative, and is " + capacity);
        }
        socket.checkOpen();
        return new ClaimedBuffer(this, affinity.loop().memory().scratch(), checkLength(capacity));
    }

    <T> void send(Payload<T> form, T payload, RdsAddress to) throws RdsException {
        send(form, payload, to, Wait.FOR_ROOM);
    }

    SendStatus sendWhileUp(ByteBuffer payload, RdsAddress to) throws RdsException {
        return send(Payload.SINGLE, payload, to, Wait.WHILE_UP);
    }

    private <T> SendStatus send(Payload<T> form, T payload, RdsAddress to, Wait wait) throws RdsException {
        for (long deadline = HeapShortage.NOT_WAITING; ; deadline = heap.await(socket, timeoutNanos, deadline)) {
            try {
                return send(form, payload, to, Envelope.PLAIN, timeoutNanos, wait);
            } catch (OutOfMemoryError full) {
                // Nothing was queued.
            }
        }
    }

    void send(byte[] payload, RdsAddress to) throws RdsException {
        for (long deadline = HeapShortage.NOT_WAITING; ; deadline = heap.await(socket, timeoutNanos, deadline)) {
            try {
                send(Payload.SINGLE, ByteBuffer.wrap(payload), to, Envelope.PLAIN, timeoutNanos, Wait.FOR_ROOM);
                return;
            } catch (OutOfMemoryError full) {
                // Nothing was queued.
            }
        }
    }

    <T> SendStatus trySend(Payload<T> form, T payload, RdsAddress to) throws RdsException {
        return trySend(form, payload, to, null);
    }

    <T> SendStatus trySend(Payload<T> form, T payload, RdsAddress to, @Nullable Cork cork) throws RdsException {
        try {
            return send(form, payload, to, cork == null ? Envelope.PLAIN : Envelope.corked(cork), 0, Wait.NEVER);
        } catch (OutOfMemoryError full) {
            return refuseForHeap();
        }
    }

    private SendStatus refuseForHeap() {
        readiness.onRefused(null, account.roomVersion());
        context.loops().onHeapFull();
        return SendStatus.FULL;
    }

    int sendBatch(ByteBuffer[] payloads, int offset, int count, RdsAddress to) throws RdsException {
        int end = Objects.checkFromIndexSize(offset, count, payloads.length) + count;
        socket.checkOpen();
        for (int i = offset; i < end; i++) {
            checkLength(payloads[i].remaining());
        }
        int next = offset;
        try {
            while (next < end) {
                int queued = offerAll(payloads, next, end, to);
                if (queued == 0) {
                    send(Payload.SINGLE, payloads[next], to);
                }
                next += Math.max(1, queued);
            }
        } catch (RdsException failure) {
            if (next == offset) {
                throw failure;
            }
        }
        return next - offset;
    }

    private int offerAll(ByteBuffer[] payloads, int from, int end, RdsAddress to) throws RdsException {
        try {
            heap.check();
            return owner.writeThrough != null ? 0 : routeOf(routes.to(to)).offerAll(payloads, from, end);
        } catch (OutOfMemoryError full) {
            return 0;
        }
    }

    CompletableFuture<Delivery> sendWithReceipt(ByteBuffer payload, RdsAddress to) throws RdsException {
        FutureReceipt receipt = queueWithReceipt(payload, to);
        // An outcome that is known already must not depend on the event thread, which a racing close may have ended.
        receipt.run();
        return receipt.future;
    }

    private FutureReceipt queueWithReceipt(ByteBuffer payload, RdsAddress to) throws RdsException {
        for (long deadline = HeapShortage.NOT_WAITING; ; deadline = heap.await(socket, timeoutNanos, deadline)) {
            try {
                FutureReceipt receipt = new FutureReceipt();
                sendOwing(
                        Payload.SINGLE,
                        payload,
                        to,
                        new Envelope(receipt, null, List.of(), false, false),
                        timeoutNanos,
                        true);
                return receipt;
            } catch (OutOfMemoryError full) {
                // Nothing was queued.
            }
        }
    }

    CompletableFuture<Delivery> sendAsync(ByteBuffer payload, RdsAddress to) throws RdsException {
        FutureReceipt receipt = new FutureReceipt();
        SendStatus status;
        try {
            status = sendOwing(
                    Payload.SINGLE, payload, to, new Envelope(receipt, null, List.of(), false, true), 0, false);
        } catch (OutOfMemoryError full) {
            status = refuseForHeap();
        }
        if (status != SendStatus.QUEUED) {
            context.counters().increment(Counter.SEND_OVERFLOWED);
            if (!warnedOfOverflow.getAndSet(true)) {
                LOG.warn(
                        "sendAsync on {} had no room for a datagram to {}: {}. This socket's further refusals are only counted.",
                        socket.localAddress(),
                        to,
                        describe(status));
            }
            return CompletableFuture.failedFuture(
                    new RdsException(Errno.ENOBUFS, "no room to send to " + to + ": " + describe(status)));
        }
        receipt.run();
        return receipt.future;
    }

    SendStatus sendmsg(OutgoingMessage message, RdsAddress to) throws RdsException {
        Duration own = message.timeout();
        long timeout = own == null ? timeoutNanos : Deadlines.nanos(own);
        boolean mustWait = own == null || timeout > 0;
        for (long deadline = HeapShortage.NOT_WAITING; ; deadline = heap.await(socket, timeout, deadline)) {
            try {
                return message.controls().isEmpty()
                        ? send(Payload.GATHERED, message.buffers(), to, Envelope.PLAIN, timeout, waitIf(mustWait))
                        : new ControlSender(socket, message).send(to, timeout, mustWait);
            } catch (OutOfMemoryError full) {
                if (!mustWait) {
                    return refuseForHeap();
                }
            }
        }
    }

    /** Starts connecting to a destination, and throws if it is known to have no RDMA. */
    void prepareForRdma(RdsAddress to) throws RdsException {
        checkRdma(routeOf(routes.to(to)), to);
    }

    /** Waits for something that an operation's end brings about. That must unpark this thread; a close wakes it too. */
    boolean await(BooleanSupplier condition, long deadline) throws RdsInterruptedException {
        return waiter.await(condition, deadline);
    }

    SendSummary drain(Duration timeout) throws RdsException {
        socket.checkOpen();
        if (!account.isDrained() && Deadlines.nanos(timeout) > 0) {
            waiter.await(() -> account.isDrained() || account.isClosed(), Deadlines.after(Deadlines.nanos(timeout)));
            socket.checkOpen();
        }
        return account.report(notifications::takeUnreported);
    }

    void close() {
        account.close();
        wakeAll();
    }

    /** Returns whether a closed account has nothing pending, and no send that began before the close can add to it. */
    boolean isDrainedForGood() {
        return account.isDrained()
                && account.flows().stream().allMatch(flow -> flow.queue.flows.isIdle(flow))
                && routes.isLocallyDrained();
    }

    long cancel(RdsAddress to) {
        return account.cancel(
                () -> socket.ports.connections.cancel(socket.ports.endpoint, account, to) + routes.cancelLocal(to));
    }

    /** Ends a close, once what was pending for other nodes has been given up. */
    void onCancelled() {
        routes.clear();
    }

    /** Waits for the pending datagrams. An interrupt ends the wait and stays set. */
    void linger(long deadline) {
        try {
            waiter.await(() -> account.isDrained(), deadline);
        } catch (RdsInterruptedException endsTheWait) {
            // The caller gives up the rest, and says how many.
        }
    }

    /** Sends with outcomes to come, each of which counts as an open receipt until it is taken. */
    <T> SendStatus sendOwing(
            Payload<T> form, T payload, RdsAddress to, Envelope envelope, long timeout, boolean mustWait)
            throws RdsException {
        int owed = envelope.operations().size() + (envelope.receipt() == null ? 0 : 1);
        notifications.openReceipts(owed);
        SendStatus status = null;
        try {
            status = send(form, payload, to, envelope, timeout, waitIf(mustWait));
            return status;
        } finally {
            if (status != SendStatus.QUEUED) {
                notifications.closeReceipts(owed);
            }
        }
    }

    private static Wait waitIf(boolean mustWait) {
        return mustWait ? Wait.FOR_ROOM : Wait.NEVER;
    }

    private <T> SendStatus send(Payload<T> form, T payload, RdsAddress to, Envelope envelope, long timeout, Wait wait)
            throws RdsException {
        WriteThrough exiting = owner.writeThrough;
        if (exiting == null || envelope.silent()) {
            return queue(form, payload, to, envelope, timeout, wait);
        }
        WriteThrough.Send send = exiting.new Send(to, envelope);
        SendStatus status = queue(form, payload, to, send.envelope, timeout, wait);
        if (status == SendStatus.QUEUED) {
            send.await();
        }
        return status;
    }

    private <T> SendStatus queue(Payload<T> form, T payload, RdsAddress to, Envelope envelope, long timeout, Wait wait)
            throws RdsException {
        int length = checkLength(form.length(payload));
        heap.check();
        socket.checkOpen();
        Route route = routeOf(routes.to(to));
        if (wait == Wait.WHILE_UP && route instanceof DepartedRoute) {
            // It would take everything, so a loop that sends while the peer is up would never end.
            return SendStatus.FULL;
        }
        SendStatus status = route.offer(form, payload, length, envelope);
        noteLoop(route);
        return status == SendStatus.QUEUED ? status : retry(form, payload, length, to, envelope, timeout, wait);
    }

    /** Tries again, now with the versions that a wait needs, and waits as it may. */
    private <T> SendStatus retry(
            Payload<T> form, T payload, int length, RdsAddress to, Envelope envelope, long timeout, Wait wait)
            throws RdsException {
        Destination waitedAt = null;
        boolean waited = false;
        long deadline = 0;
        try {
            while (true) {
                heap.check();
                socket.checkOpen();
                int socketVersion = account.roomVersion();
                Destination destination = routes.to(to);
                int version = destination.version();
                Route route = routeOf(destination);
                SendStatus status = route.offer(form, payload, length, envelope);
                noteLoop(route);
                if (status == SendStatus.QUEUED) {
                    return status;
                }
                if (status == null) {
                    if (!envelope.operations().isEmpty()) {
                        socket.checkOpen();
                        checkRdma(route, to);
                    }
                    continue;
                }
                if (wait == Wait.WHILE_UP && route.isPeerDown()) {
                    return refuse(status, destination, socketVersion, timeout, Wait.NEVER);
                }
                if (!waited) {
                    deadline = Deadlines.after(timeout);
                }
                if (timeout > 0 && !destination.equals(waitedAt)) {
                    passTurnOn(waitedAt);
                    waitedAt = destination;
                }
                if (timeout == 0 ? waited || !waiter.poll() : !awaitRoom(destination, version, deadline)) {
                    return refuse(status, destination, socketVersion, timeout, wait);
                }
                waited = true;
            }
        } finally {
            passTurnOn(waitedAt);
        }
    }

    private static void passTurnOn(@Nullable Destination destination) {
        if (destination != null) {
            destination.wakeNext();
        }
    }

    private static Route routeOf(Destination destination) {
        return Objects.requireNonNull(destination.route);
    }

    /** Says where the acks that a wait needs will come. */
    private void noteLoop(Route route) {
        IoLoop loop = route.loop();
        if (loop != null) {
            affinity.note(loop);
        }
    }

    private boolean awaitRoom(Destination destination, int version, long deadline) throws RdsInterruptedException {
        RoomChanged condition = spareCondition.getAndSet(null);
        condition = condition == null ? new RoomChanged() : condition;
        condition.destination = destination;
        condition.since = version;
        boolean changed = waiter.await(destination.senders, condition, deadline);
        spareCondition.set(condition);
        return changed;
    }

    private SendStatus refuse(SendStatus status, Destination destination, int socketVersion, long timeout, Wait wait)
            throws RdsTimeoutException {
        readiness.onRefused(destination.address, socketVersion);
        if (status == SendStatus.CONGESTED) {
            notifications.onRefusedAsCongested(destination);
        }
        if (wait != Wait.NEVER) {
            throw new RdsTimeoutException("no room to send to " + destination.address + " within "
                    + Waiter.describe(timeout) + ": " + describe(status));
        }
        return status;
    }

    private static String describe(SendStatus refusal) {
        return refusal == SendStatus.CONGESTED ? "that port is congested" : "too much is unacknowledged";
    }

    private static void checkRdma(Route route, RdsAddress to) throws RdmaException {
        if (route.lacksRdma()) {
            throw new RdmaException(RdmaOutcome.UNSUPPORTED, "RDMA with " + to.node());
        }
    }

    private static int checkLength(long length) throws DatagramTooLargeException {
        if (length > RdsSocket.MAX_DATAGRAM_BYTES) {
            throw new DatagramTooLargeException(
                    "a datagram of " + length + " bytes is above the limit of " + RdsSocket.MAX_DATAGRAM_BYTES);
        }
        return (int) length;
    }

    private final class RoomChanged implements BooleanSupplier {
        @Nullable
        Destination destination;

        int since;

        @Override
        public boolean getAsBoolean() {
            return Objects.requireNonNull(destination).version() != since || account.isClosed();
        }
    }

    /** Learns its outcome under the node's locks, and completes its future outside them. */
    private final class FutureReceipt extends Task implements Consumer<Delivery> {
        final CompletableFuture<Delivery> future = new CompletableFuture<>();

        private final AtomicBoolean counted = new AtomicBoolean(true);
        private volatile @Nullable Delivery outcome;

        @Override
        public void accept(Delivery known) {
            outcome = known;
            events.execute(this);
        }

        @Override
        public void run() {
            Delivery known = outcome;
            if (known != null) {
                if (counted.getAndSet(false)) {
                    notifications.closeReceipts(1);
                }
                future.complete(known);
            }
        }
    }
}
