package io.rds4j.trials.sim;

import io.rds4j.ControlMessage;
import io.rds4j.IncomingMessage;
import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.SendSummary;
import io.rds4j.TransportKind;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A machine, and the application on it that opens, reads and closes sockets. */
final class Host {
    private static final int FIRST_PORT = 10;
    private static final int PORTS = 3;
    private static final long GOODBYE_NANOS = Duration.ofSeconds(1).toNanos();

    final NodeAddress address;
    final InetAddress ip;
    final List<Slot> slots = new ArrayList<>();
    final List<Incarnation> incarnations = new ArrayList<>();

    /** The node that is running or saying goodbye, if there is one. */
    Incarnation incarnation;

    /** How many incarnations have ended, or begun to close. */
    int deaths;

    boolean paused;

    private final World world;
    private final Promises promises;
    private final Roce roce;
    private long leftAt;

    Host(World world, Promises promises, Roce roce, String name) {
        this.world = world;
        this.promises = promises;
        this.roce = roce;
        address = NodeAddress.parse(name);
        ip = world.platform.addHost(name);
        for (int i = 0; i < PORTS; i++) {
            slots.add(new Slot(this, FIRST_PORT + i, world.plan.bulky() ? 1 << 30 : 1 + world.anySize(18)));
        }
    }

    List<Host> others() {
        return world.hosts.stream().filter(other -> other != this).toList();
    }

    /** Returns whether the application can act. */
    boolean isActive() {
        return incarnation != null && deaths == incarnation.number && !paused;
    }

    void start() throws RdsException {
        RdsNode.Builder builder = RdsNode.builder()
                .address(address)
                .ioThreads(world.plan.ioThreads())
                .memoryLimit(Plan.MEMORY_LIMIT)
                .forgetTime(world.plan.forgetTime())
                .silenceLimit(Plan.SILENCE_LIMIT)
                .transport(roce == null ? TransportKind.TCP : TransportKind.IB);
        if (roce != null) {
            builder.adapter(roce.adapter);
        }
        if (world.plan.secret()) {
            builder.clusterSecret(new byte[32]);
        }
        incarnation = new Incarnation(this, incarnations.size(), world.create(builder), world.now());
        incarnations.add(incarnation);
        world.note("starts", incarnation);
        promises.onStart(incarnation);
        for (Slot slot : slots) {
            bind(slot);
        }
        incarnation.node.start();
    }

    void bind(Slot slot) throws RdsException {
        RdsSocket real = incarnation.node.bind(slot.address);
        real.setReceiveLimit(slot.receiveLimit);
        real.setSendLimit(world.plan.bulky() ? 1 << 30 : 1 + world.anySize(20));
        real.setSendTimeout(Duration.ZERO);
        real.setPath(world.random.nextInt(3) == 0 ? world.random.nextInt(3) : 0);
        real.setPortMonitor(true);
        int destinationLimit = world.random.nextBoolean() ? 0 : 1 + world.anySize(world.plan.bulky() ? 23 : 18);
        if (destinationLimit > 0) {
            real.setDestinationLimit(destinationLimit);
        }
        slot.socket = new Socket(incarnation, slot, real, destinationLimit);
        incarnation.sockets.add(slot.socket);
    }

    void read(Slot slot, int most) throws RdsException {
        IncomingMessage next = new IncomingMessage().timeout(Duration.ZERO);
        List<ControlMessage.Incoming> notifications = new ArrayList<>();
        while (slot.socket.real.recvmsg(next.peek(true)) && next.isNotification()) {
            slot.socket.real.recvmsg(next.peek(false));
            notifications.addAll(next.controls());
        }
        promises.onNotifications(slot.socket, notifications);
        ByteBuffer buffer = promises.readBuffer;
        for (int i = 0; i < most; i++) {
            var source = slot.socket.real.tryReceive(buffer.clear());
            if (source == null) {
                break;
            }
            promises.onArrival(slot, source, buffer.flip());
        }
        incarnation.node.step(List.of()); // A receive polls its loop, so receipts may be due.
    }

    void unbind(Slot slot) throws RdsException {
        read(slot, Integer.MAX_VALUE);
        Socket socket = release(slot);
        long pending = pending(socket);
        promises.onClosed(socket, pending, socket.real.close(Duration.ZERO));
    }

    /** Closes the node, which then waits for its goodbyes to be confirmed. */
    void leave() throws RdsException {
        world.note("closes", incarnation);
        long pending = releaseAll();
        promises.onClosed(incarnation, pending, incarnation.node.leave(Duration.ZERO));
        leftAt = world.now();
    }

    void crash() throws RdsException {
        world.note("crashes", incarnation);
        releaseAll();
        end();
    }

    /** Returns 0 if the node did something, or else the time until its next timer. */
    long step() {
        if (incarnation == null || paused) {
            return Long.MAX_VALUE;
        }
        long wait = world.step(incarnation.node);
        if (!isActive() && (incarnation.node.isGoodbyeConfirmed() || world.now() - leftAt >= GOODBYE_NANOS)) {
            end();
        }
        return wait;
    }

    private void end() {
        Incarnation ending = incarnation;
        incarnation = null;
        paused = false;
        ending.node.kill();
        promises.onEnd(ending);
    }

    private long releaseAll() throws RdsException {
        deaths = incarnation.number + 1;
        List<Slot> bound = slots.stream().filter(slot -> slot.socket != null).toList();
        // Reading one socket polls its loop, which may bring datagrams and acks for the others.
        do {
            for (Slot slot : bound) {
                read(slot, Integer.MAX_VALUE);
            }
        } while (incarnation.node.statistics().unreadDatagrams() > 0);
        long pending = 0;
        for (Slot slot : bound) {
            pending += pending(release(slot));
        }
        return pending;
    }

    /** The caller reads what is queued first, since that is the only way to learn what was delivered. */
    private Socket release(Slot slot) {
        Socket socket = slot.socket;
        socket.flows.values().forEach(flow -> flow.unsettled.forEach(message -> message.cancelled = true));
        slot.socket = null;
        slot.unboundSpells++;
        return socket;
    }

    /** The drain reports earlier failures, which a close would otherwise count too. */
    private static long pending(Socket socket) throws RdsException {
        SendSummary summary = socket.real.drain(Duration.ZERO);
        return summary.pending() + summary.pendingOperations();
    }

    @Override
    public String toString() {
        return address.host();
    }
}
