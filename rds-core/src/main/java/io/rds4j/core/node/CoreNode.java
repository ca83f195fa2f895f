package io.rds4j.core.node;

import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.RdsStatistics;
import io.rds4j.core.concurrent.BitFlags;
import io.rds4j.core.concurrent.CallbackExecutor;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.identity.Keyring;
import io.rds4j.core.identity.Names;
import io.rds4j.core.identity.Policy;
import io.rds4j.core.identity.Resolver;
import io.rds4j.core.info.NodeView;
import io.rds4j.core.info.Publication;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.peer.ConnectionManager;
import io.rds4j.core.peer.ConnectionView;
import io.rds4j.core.peer.Context;
import io.rds4j.core.peer.LocalEndpoint;
import io.rds4j.core.socket.Losses;
import io.rds4j.core.socket.SocketView;
import io.rds4j.core.socket.Sockets;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.transport.stream.StreamLinks;
import io.rds4j.core.transport.tls.Tls;
import io.rds4j.spi.NodeSettings;
import io.rds4j.spi.Secret;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** Assembles a node on a {@link Platform}, and shuts it down. */
public final class CoreNode implements RdsNode {
    private static final long GOODBYE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long THREAD_EXIT_NANOS = TimeUnit.SECONDS.toNanos(2);
    private static final long SHORTAGE_REVIEW_NANOS = TimeUnit.MILLISECONDS.toNanos(20);

    private static final int STARTED = 0;
    private static final int CLOSED = 1;
    private static final int LEFT = 2;
    private static final int HALTED = 3;

    private final BitFlags flags = new BitFlags();
    private final WaitQueue killers = new WaitQueue();
    private final List<LocalAddress> locals;
    private final List<NodeAddress> addresses;
    private final String name;
    private final Duration linger;
    private final IoLoops loops;
    private final CallbackExecutor callbacks;
    private final Events events;
    private final Resolver resolver;
    private final @Nullable Tls tls;
    private final boolean hasThreads;
    private final Context context;
    private final ConnectionManager connections;
    private final Sockets sockets;
    private final WorkQueue.Work repair;
    private final StatisticsCollector collector;
    private final Publication publication;

    private CoreNode(
            NodeSettings settings, Platform platform, NodeMemory memory, @Nullable Tls tls, List<LocalAddress> locals) {
        UnexpectedFailure.load();
        this.tls = tls;
        hasThreads = platform.hasThreads();
        this.locals = locals;
        linger = settings.linger();
        RandomGenerator random = platform.newRandom();
        UUID incarnation = new UUID(random.nextLong(), random.nextLong());
        NodeAddress advertised = locals.get(0).advertised();
        name = Objects.requireNonNullElse(
                settings.name(), advertised == null ? Names.anonymous(incarnation) : advertised.toString());
        Counters counters = new Counters();
        loops = new IoLoops(platform::nanoTime, memory::newCaches, settings.ioThreads(), settings.busyPoll());
        callbacks = new CallbackExecutor("rds4j-events " + name, true, loops.control()::newUnlockedWork);
        events = new Events(callbacks, counters);
        resolver = platform.newResolver(name);
        context = new Context(
                new Resources(loops, memory, counters),
                events::publish,
                resolver,
                random,
                () -> TimeUnit.MILLISECONDS.toNanos(Math.max(1, platform.wallMillis())),
                incarnation,
                new Policy(
                        Deadlines.nanos(settings.forgetTime()),
                        settings.silenceLimit().toNanos(),
                        settings.allowed(),
                        new Keyring(settings.secrets()),
                        settings.trustedKernels(),
                        platform.features()));
        connections = new ConnectionManager(context);
        sockets = new Sockets(context, connections, callbacks, linger, hasThreads);
        List<NodeAddress> all = new ArrayList<>();
        for (LocalAddress local : locals) {
            // A peer keeps a connection for each of our addresses, so each needs a name of its own.
            NodeAddress own = local.advertised();
            String suffixed = all.isEmpty() ? name : name + "#" + all.size();
            LocalEndpoint.Identity identity =
                    local.identity(settings.name() == null && own != null ? own.toString() : suffixed);
            sockets.addAddress(identity, local.configured(), local.transports());
            all.add(identity.address());
        }
        addresses = List.copyOf(all);
        memory.onLevelChange(loops.control().newUnlockedWork(this::onMemoryLevelChange)::queue);
        WorkQueue.Work review = loops.control().newUnlockedWork(this::reviewMemory);
        memory.onShortage(() -> review.queueAfter(SHORTAGE_REVIEW_NANOS));
        repair = context.control().newWork(connections::repair);
        WorkQueue.Work recover = loops.control().newUnlockedWork(this::recoverFromFullHeap);
        loops.whenHeapFull(() -> recover.queueAfter(SHORTAGE_REVIEW_NANOS));
        collector = new StatisticsCollector(
                context,
                connections,
                sockets,
                locals.stream().flatMap(local -> local.transports().stream()).toList());
        publication = new Publication(new NodeView(this, new SocketView(sockets), new ConnectionView(connections)));
    }

    public static CoreNode create(NodeSettings settings, Platform platform) throws RdsException {
        long limit = settings.memoryLimit();
        NodeMemory memory = platform.hasThreads() ? NodeMemory.withinJvm(limit) : new NodeMemory(limit);
        List<NodeSettings.Local> wanted = settings.locals().isEmpty()
                ? List.of(new NodeSettings.Local(NodeAddress.parse("0.0.0.0"), null))
                : settings.locals();
        List<LocalAddress> locals = new ArrayList<>();
        try {
            Tls tls = settings.tls() == null ? null : new Tls(settings.tls());
            StreamLinks links = new StreamLinks(memory.limit(), tls == null ? StreamLinks.Layer.NONE : tls);
            List<TransportProvider> providers = LocalAddress.providers(settings, platform.tcp(links));
            for (NodeSettings.Local local : wanted) {
                locals.add(LocalAddress.open(local, settings, platform, providers));
            }
            CoreNode node = new CoreNode(settings, platform, memory, tls, locals);
            if (node.hasThreads) {
                node.loops.startThreads(node.name);
                node.callbacks.start();
                node.publication.open(node.loops.control());
            }
            return node;
        } catch (RdsException | RuntimeException | Error failure) {
            locals.forEach(LocalAddress::close);
            memory.pool().close();
            throw failure;
        }
    }

    @Override
    public void start() throws RdsException {
        IoLoop control = context.control();
        control.lock().lock(); // close() locks before stopping the loops, so it sees all their threads or none.
        try {
            if (flags.test(CLOSED)) {
                throw new RdsClosedException("the node is closed");
            }
            if (!flags.testAndSet(STARTED)) {
                for (LocalAddress local : locals) {
                    for (Transport transport : local.transports()) {
                        transport.start(loops);
                    }
                }
            }
            connections.start();
        } finally {
            control.lock().unlock();
        }
    }

    @Override
    public List<NodeAddress> addresses() {
        return addresses;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public RdsSocket bind(RdsAddress address) throws RdsException {
        return sockets.bind(address);
    }

    @Override
    public RdsSelector openSelector() throws RdsException {
        return sockets.openSelector();
    }

    @Override
    public void addPeerListener(Consumer<PeerEvent> listener) {
        events.addListener(Objects.requireNonNull(listener));
    }

    @Override
    public void removePeerListener(Consumer<PeerEvent> listener) {
        events.removeListener(listener);
    }

    @Override
    public List<PeerStatus> peers() {
        return connections.peers();
    }

    @Override
    public RdsStatistics statistics() {
        return collector.statistics();
    }

    @Override
    public void probe() {
        collector.probe();
    }

    @Override
    public int resetConnections() {
        try {
            return connections.resetLinks();
        } catch (OutOfMemoryError full) {
            loops.onStepFailed();
            throw full;
        }
    }

    @Override
    public void rotateTls(SSLContext next) {
        if (tls == null) {
            throw new IllegalStateException("the node " + name + " was built without TLS");
        }
        tls.setContext(next);
        connections.restartLinks();
    }

    @Override
    public void rotateClusterSecret(byte[] secret) {
        connections.rotateSecrets(List.of(new Secret(secret)));
    }

    @Override
    public void rotateClusterSecret(byte[] secret, byte[] alsoAccepted) {
        connections.rotateSecrets(List.of(new Secret(secret), new Secret(alsoAccepted)));
    }

    /**
     * Does a bounded part of what the threads would, for a node that has none.
     *
     * @return 0 if there was work, or else the nanoseconds until the next timer
     */
    public long step() {
        return step(loops.all());
    }

    /** As {@link #step()}, for some of the loops, in the given order. */
    public long step(List<IoLoop> order) {
        long wait = Deadlines.FOREVER;
        for (IoLoop loop : order) {
            wait = Math.min(wait, loop.step());
        }
        return callbacks.runQueued() ? 0 : wait;
    }

    public IoLoops loops() {
        return loops;
    }

    @Override
    public long close(Duration linger) {
        return closeWarningOfUnread(linger).unconfirmed();
    }

    @Override
    public void close() {
        closeWarningOfUnread(linger).warnOfUnconfirmed("Closing the node " + name);
    }

    private Losses closeWarningOfUnread(Duration linger) {
        if (flags.testAndSet(CLOSED)) {
            return Losses.NONE;
        }
        Losses losses = closeSockets(linger);
        losses.warnOfUnread("Closing the node " + name);
        connections.awaitConfirmations(Deadlines.after(GOODBYE_NANOS));
        halt();
        return losses;
    }

    /** The first step of closing: closes the sockets and says goodbye. Returns what {@link #close(Duration)} does. */
    public long leave(Duration linger) {
        return closeSockets(linger).unconfirmed();
    }

    private Losses closeSockets(Duration linger) {
        Losses losses = sockets.close(Deadlines.after(Deadlines.nanos(linger)));
        publication.close(); // Only now, so that an operator can see what a lingering node waits for.
        flags.set(LEFT);
        connections.sayGoodbye();
        return losses;
    }

    long lingerNanos() {
        return Deadlines.nanos(linger);
    }

    /** Marks the JVM as exiting: datagrams sent from now on get no linger. */
    void beginExit() {
        sockets.beginExit();
    }

    void sendAcks() {
        sockets.sendAcks();
    }

    /** Waits for pending datagrams, at most the linger from {@code start}. Returns an action that logs losses. */
    Runnable lingerAtExit(long start) {
        Supplier<Losses> count = sockets.linger(start + lingerNanos());
        return () -> {
            Losses losses = count.get();
            String event = "Exiting with the node " + name + " open";
            losses.warnOfUnconfirmed(event);
            losses.warnOfUnread(event);
        };
    }

    public boolean isGoodbyeConfirmed() {
        return connections.isGoodbyeConfirmed();
    }

    /** Stops the node as a crash would, with no goodbye unless {@link #leave} sent one. Aborts a running close. */
    public void kill() {
        boolean first = !flags.testAndSet(CLOSED);
        // Drop the links first, or peers would see the ports close.
        loops.stop();
        connections.destroy(flags.test(LEFT));
        sockets.close(Deadlines.after(0));
        if (first) {
            publication.close();
            halt();
        } else {
            killers.awaitUninterruptibly(
                    () -> flags.test(HALTED), Deadlines.after(GOODBYE_NANOS + 3 * THREAD_EXIT_NANOS));
        }
    }

    private void halt() {
        loops.stop();
        connections.destroy(flags.test(LEFT));
        collector.close();
        resolver.close();
        if (tls != null) {
            tls.close();
        }
        context.control().lock().run(() -> locals.forEach(LocalAddress::close));
        loops.close();
        callbacks.shutdown();
        callbacks.awaitTermination(Deadlines.after(THREAD_EXIT_NANOS));
        if (!hasThreads) {
            callbacks.runQueued();
        }
        context.memory().pool().close();
        if (hasThreads) {
            Publication.awaitStarter(Deadlines.after(THREAD_EXIT_NANOS));
        }
        ExitHook.remove(this);
        flags.set(HALTED);
        killers.wakeAll();
    }

    @Override
    public String toString() {
        return "RdsNode[" + name + "]";
    }

    private void reviewMemory() {
        context.memory().review();
        context.resources().shares().wakeAll();
        connections.onMemoryLevelChange(); // The throttle's ceiling moves with the JVM's memory too.
    }

    /** Runs on the control thread once the heap has room. */
    private void recoverFromFullHeap() {
        if (loops.takeStepFailed()) {
            repair.queue();
        }
        sockets.wakeSenders();
    }

    private void onMemoryLevelChange() {
        sockets.onMemoryLevelChange();
        connections.onMemoryLevelChange();
    }
}
