package io.rds4j.core.socket;

import io.rds4j.AddressNotAvailableException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.CallbackExecutor;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.peer.ConnectionManager;
import io.rds4j.core.peer.Context;
import io.rds4j.core.peer.LocalEndpoint;
import io.rds4j.core.receive.CreditPool;
import io.rds4j.core.transport.Transport;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All of a node's sockets and selectors. Thread-safe. */
public final class Sockets {
    final Context context;
    final ConnectionManager connections;
    final CallbackExecutor events;
    final Duration linger;
    final HeapShortage heap;
    final CreditPool credit;

    private final BriefLock lock = new BriefLock();
    private final List<PortTable> tables = new CopyOnWriteArrayList<>();
    private final Map<NodeAddress, PortTable> byAlias = new HashMap<>();
    final boolean hasThreads;
    private final Set<CoreSelector> selectors = ConcurrentHashMap.newKeySet();
    private boolean closed;

    /** Null until the JVM is about to halt. */
    volatile @Nullable WriteThrough writeThrough;

    /** Makes an empty set. {@code events} runs users' code away from the protocol's threads. */
    public Sockets(
            Context context,
            ConnectionManager connections,
            CallbackExecutor events,
            Duration linger,
            boolean hasThreads) {
        this.hasThreads = hasThreads;
        this.context = context;
        this.connections = connections;
        this.events = events;
        this.linger = linger;
        heap = new HeapShortage(context.loops());
        credit = new CreditPool(context.control(), context.memory());
    }

    /** Adds a local address, before any socket is bound. A bind may also name it as the user configured it. */
    public void addAddress(LocalEndpoint.Identity identity, NodeAddress configured, List<Transport> transports) {
        PortTable table = new PortTable(this, identity, transports);
        tables.add(table);
        identity.aliases().forEach(alias -> byAlias.put(alias, table));
        byAlias.putIfAbsent(configured, table);
    }

    public RdsSocket bind(RdsAddress address) throws RdsException {
        lock.lock();
        try {
            checkOpen();
            PortTable table = byAlias.get(address.node());
            if (table == null) {
                throw new AddressNotAvailableException(address.node() + " is not an address of this node", null);
            }
            return table.bind(address.port());
        } finally {
            lock.unlock();
        }
    }

    public RdsSelector openSelector() throws RdsClosedException {
        lock.lock();
        try {
            checkOpen();
            CoreSelector selector = new CoreSelector(context, selectors::remove);
            selectors.add(selector);
            return selector;
        } finally {
            lock.unlock();
        }
    }

    /** Marks or clears each port's congestion after the node's memory level has changed. */
    public void onMemoryLevelChange() {
        all().forEach(socket -> socket.receiver.inbox.updateCongestion());
    }

    /** Has every sender that waits, or that was refused, try again. */
    public void wakeSenders() {
        all().forEach(socket -> socket.sender.wakeAll());
    }

    /** Closes every socket within one linger, those that are already lingering too. */
    public Losses close(long deadline) {
        lock.run(() -> closed = true);
        selectors.forEach(CoreSelector::close);
        List<CoreSocket> sockets = all();
        List<CoreSocket> begun =
                sockets.stream().filter(CoreSocket::beginClosing).toList();
        long reported = sockets.stream().mapToLong(CoreSocket::reportedFailures).sum();
        // Only now: emptying a congested port would let a local sender through instead of failing its wait.
        long unread = begun.stream().mapToLong(CoreSocket::stopReceiving).sum();
        sockets.forEach(socket -> socket.sender.linger(deadline));
        connections.cancelAll(
                sockets.stream().map(socket -> socket.sender.account).toList());
        sockets.forEach(socket -> socket.sender.onCancelled());
        sockets.forEach(socket -> socket.regions.close());
        return new Losses(sockets.stream().mapToLong(CoreSocket::unconfirmed).sum() - reported, unread);
    }

    /** Has each send wait for its outcome, and each receive for its acknowledgement to be sent. */
    public void beginExit() {
        writeThrough = new WriteThrough(Deadlines.nanos(linger));
    }

    /** Sends now the acknowledgements that would wait for a datagram to carry them. It never throws. */
    public void sendAcks() {
        try {
            connections.challengeLinks(); // A challenge goes with an ack.
        } catch (OutOfMemoryError full) {
            // The ack's timer is still set.
        }
    }

    /** Waits for what is pending and closes nothing. Returns what counts the losses if the JVM halted then. */
    public Supplier<Losses> linger(long deadline) {
        List<CoreSocket> sockets = all();
        long reported = sockets.stream().mapToLong(CoreSocket::reportedFailures).sum();
        sockets.forEach(socket -> socket.sender.linger(deadline));
        return () -> new Losses(
                sockets.stream().mapToLong(CoreSocket::unconfirmed).sum() - reported,
                sockets.stream()
                        .mapToLong(socket -> socket.receiver.inbox.losable())
                        .sum());
    }

    public long pendingDatagrams() {
        return all().stream()
                .mapToLong(socket -> socket.sender.account.pending())
                .sum();
    }

    public long unreadDatagrams() {
        return all().stream()
                .mapToLong(socket -> socket.receiver.inbox.unread())
                .sum();
    }

    public int congestedPorts() {
        return tables.stream().mapToInt(table -> table.congestion().count()).sum();
    }

    public long regionMemory() {
        return tables.stream().mapToLong(table -> table.regions().bytes()).sum();
    }

    List<CoreSocket> all() {
        return tables.stream().flatMap(table -> table.sockets().stream()).toList();
    }

    private void checkOpen() throws RdsClosedException {
        if (closed) {
            throw new RdsClosedException("the node is closed");
        }
    }
}
