package io.rds4j.trials.sim.calls;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.trials.sim.Roce;
import io.rds4j.trials.sim.World;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** A host with a clock of its own, and the process on it: a node, a client and a server. */
final class Machine {
    static final int PORT = 4000;

    private static final int MOST_DRIFT_PPM = 500;
    private static final long GOODBYE_NANOS = Duration.ofSeconds(1).toNanos();

    final String host;

    /** Where its next node starts. */
    InetAddress ip;

    /** Each is null while there is none. A server stays until its close has ended. */
    CoreNode node;

    RpcClient client;
    RpcServer server;

    boolean paused;

    private final World world;
    private final Roce roce;
    private final Ledger ledger;
    private final Holdings holdings;
    private final long origin;
    private final int driftPpm;
    private final boolean advertisesHost;
    private final boolean named;

    /** What the application will do, by the world's time. */
    private final TreeMap<Long, List<Runnable>> agenda = new TreeMap<>();

    private InetAddress nodeIp;
    private boolean serverClosing;
    private boolean leavesAfterServer;
    private boolean leaving;
    private long leftAt;

    /** Whether its client or its server has a low limit on calls. */
    private boolean limited;

    Machine(World world, Roce roce, Ledger ledger, Holdings holdings, String host) {
        this.world = world;
        this.roce = roce;
        this.ledger = ledger;
        this.holdings = holdings;
        this.host = host;
        ip = world.platform.addHost(host);
        // Some clocks wrap during the run.
        origin = world.random.nextBoolean()
                ? world.random.nextLong()
                : Long.MAX_VALUE - world.random.nextLong(Duration.ofSeconds(30).toNanos());
        driftPpm = world.pick(
                List.of(-MOST_DRIFT_PPM, MOST_DRIFT_PPM, world.random.nextInt(-MOST_DRIFT_PPM, MOST_DRIFT_PPM)));
        advertisesHost = world.random.nextBoolean();
        named = world.random.nextBoolean();
    }

    long clock() {
        return origin + world.elapsed() + Math.floorDiv(world.elapsed() * driftPpm, 1_000_000);
    }

    NodeAddress byName() {
        return NodeAddress.parse(host);
    }

    NodeAddress byIp() {
        return NodeAddress.parse(ip.getHostAddress());
    }

    boolean isActive() {
        return node != null && !leaving && !paused;
    }

    boolean isWhole() {
        return isActive() && client != null && server != null && !serverClosing;
    }

    boolean isLimited() {
        return limited;
    }

    boolean occupies(InetAddress address) {
        return node != null && nodeIp.equals(address);
    }

    long disconnects() {
        return node.statistics().get(Counter.DISCONNECTS);
    }

    void after(long nanos, Runnable action) {
        agenda.computeIfAbsent(world.elapsed() + nanos, due -> new ArrayList<>())
                .add(action);
    }

    /** Opens what is missing, unless it is on its way out. */
    void open() throws RdsException {
        boolean starts = node == null;
        if (starts) {
            node = world.create(builder(), this::clock);
            nodeIp = ip;
            limited = false;
            holdings.add(this, node);
            world.note("starts", this);
        }
        if (isActive() && server == null) {
            world.note("opens a server", this);
            server = new Service(world, ledger, this)
                    .builder()
                    .maxHandlers(1 + world.anySize(6))
                    .maxCalls(limitOnCalls())
                    .open(Carrier.rds(node), PORT);
            holdings.add(this, server);
        }
        // After the server, since a client's port may be any that is free.
        if (isActive() && client == null) {
            client = RpcClient.builder()
                    .maxCalls(limitOnCalls())
                    .intercept(ledger::intercept)
                    .open(Carrier.rds(node));
            holdings.add(this, client);
        }
        if (starts) {
            node.start();
        }
    }

    private int limitOnCalls() {
        boolean low = !world.calm && world.random.nextInt(10) == 0;
        limited |= low;
        return low ? 1 + world.anySize(4) : 1 << 16;
    }

    private RdsNode.Builder builder() {
        RdsNode.Builder builder = RdsNode.builder()
                .address(byIp(), advertisesHost ? byName() : byIp())
                .ioThreads(world.plan.ioThreads())
                .memoryLimit(16 << 20)
                .forgetTime(Duration.ofDays(1))
                .silenceLimit(Duration.ofSeconds(10))
                .transport(roce == null ? TransportKind.TCP : TransportKind.IB);
        if (named) {
            builder.name("name-" + host);
        }
        return roce == null ? builder : builder.adapter(roce.adapter);
    }

    void closeClient() {
        if (client != null) {
            world.note("closes a client", this);
            ledger.onClosing(client);
            client.close();
            client = null;
        }
    }

    /** A null grace stands for the usual close. With {@code nodeToo}, the node leaves once the server has closed. */
    void closeServer(Duration grace, boolean nodeToo) {
        if (server != null) {
            world.note(nodeToo ? "closes a server and its node" : "closes a server", this + ", with " + grace);
            serverClosing = true;
            leavesAfterServer |= nodeToo;
            if (grace == null) {
                server.close();
            } else {
                server.close(grace);
            }
        }
    }

    /** Closes the node under its client and its server. */
    void leave() {
        world.note("closes a node", this);
        ledger.onClosing(client);
        leaving = true;
        leftAt = world.elapsed();
        node.leave(Duration.ZERO);
    }

    void kill() {
        if (node != null) {
            ledger.onClosing(client);
            CoreNode ending = node;
            node = null;
            client = null;
            server = null;
            paused = leaving = serverClosing = leavesAfterServer = false;
            ending.kill();
            ledger.onStopped(this);
        }
    }

    /** Returns 0 if it did something, or else the time until it will. */
    long step() {
        if (paused) {
            return Long.MAX_VALUE;
        }
        for (Map.Entry<Long, List<Runnable>> next;
                (next = agenda.firstEntry()) != null && next.getKey() <= world.elapsed(); ) {
            agenda.remove(next.getKey());
            next.getValue().forEach(Runnable::run);
        }
        long wait = node == null ? Long.MAX_VALUE : stepNode();
        return agenda.isEmpty() ? wait : Math.min(wait, Math.max(0, agenda.firstKey() - world.elapsed()));
    }

    private long stepNode() {
        long wait = world.step(node);
        ledger.afterStep(this, wait > 0);
        if (leaving && (node.isGoodbyeConfirmed() || world.elapsed() - leftAt >= GOODBYE_NANOS)) {
            kill();
        } else if (!leaving && serverClosing && Holdings.hasClosed(server)) {
            world.note("has closed a server", this);
            server = null;
            serverClosing = false;
            if (leavesAfterServer) {
                leave();
            }
            return 0;
        }
        return wait;
    }

    @Override
    public String toString() {
        return host + " at " + ip.getHostAddress();
    }
}
