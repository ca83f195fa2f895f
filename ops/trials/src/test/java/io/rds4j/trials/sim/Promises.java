package io.rds4j.trials.sim;

import io.rds4j.ControlMessage;
import io.rds4j.Counter;
import io.rds4j.Delivery;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.RdsStatistics;
import io.rds4j.SendStatus;
import io.rds4j.SendSummary;
import io.rds4j.core.buffer.ChunkPool;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Holds the nodes to docs/delivery.md. It sees only what an application would, and knows what faults there were. */
final class Promises {
    private static final long HALF_MEMORY = Plan.MEMORY_LIMIT / 2;

    /** What may be taken past a limit: the read in progress, in chunks that it fills only in part. */
    private static final long SLACK_BYTES = 3 << 20;

    /** With credit, that is one frame's chunk. */
    private static final long SLACK_WITH_CREDIT_BYTES = 5 << 18;

    /** Deferred datagrams are copied to a chunk of the send log before their own is freed, whatever the limit. */
    private static final long COPY_BYTES = 2 * ChunkPool.BULK_BYTES;

    /** What was on its way when a route was blocked, and the simulator's own longest step. */
    private static final long LATENESS_NANOS = Duration.ofMillis(400).toNanos();

    private static final int MOST_LINKS = 2000;

    private static final Map<Delivery, Counter> COUNTED = Map.of(
            Delivery.NO_SUCH_PORT, Counter.SEND_REFUSED,
            Delivery.CANCELLED, Counter.SEND_CANCELLED,
            Delivery.EXPIRED, Counter.SEND_EXPIRED,
            Delivery.UNKNOWN, Counter.SEND_UNKNOWN);

    final ByteBuffer readBuffer = ByteBuffer.allocate(RdsSocket.MAX_DATAGRAM_BYTES);

    private final World world;
    private final List<Message> messages = new ArrayList<>();

    Promises(World world) {
        this.world = world;
    }

    Message next(Flow flow, int size) {
        Incarnation incarnation = flow.from.incarnation;
        Host to = flow.to.host;
        if (!world.plan.roce() && !world.streams.hasStream(incarnation.host.ip, to.ip)) {
            incarnation.deathsKnown.put(to, to.incarnation == null ? to.deaths : to.incarnation.number);
        }
        return new Message(messages.size(), flow, size, incarnation.deathsKnown.get(to));
    }

    void onSend(Message message, SendStatus status) {
        Flow flow = message.flow;
        world.note((message.async ? "sends async " : "sends ") + status, message);
        if (status == SendStatus.QUEUED) {
            // The map or the grant goes before the ack of the datagram that congests the port.
            world.check(
                    flow.deliveredUnread <= flow.to.receiveLimit || message.async || world.plan.forgets(),
                    () -> message + " was accepted, though its sender knows of more unread bytes than the limit");
            checkSendLimit(message);
            message.disconnects = disconnects(flow);
            messages.add(message);
            flow.from.sent.add(message);
            flow.unsettled.add(message);
        } else if (status == SendStatus.FULL && flow.unsettled.isEmpty()) {
            // A lane that is not known to move may hold what is free in half the send memory, so its own bytes count
            // twice.
            long wanted = 2 * flow.from.incarnation.node.statistics().sendMemory() + chunkFor(message);
            world.check(
                    wanted > HALF_MEMORY / 2,
                    () -> message + " was held back, though nothing is pending for its destination");
        }
    }

    private static long disconnects(Flow flow) {
        return flow.from.incarnation.node.statistics().get(Counter.DISCONNECTS);
    }

    private static long chunkFor(Message message) {
        return Math.max(2L * message.charge(), 2 * ChunkPool.BULK_BYTES);
    }

    private void checkSendLimit(Message message) {
        if (!fitsSendLimit(message)) {
            // A refused send polls, and may take acks whose receipts still wait for the event thread.
            message.flow.from.incarnation.node.step(List.of());
            world.check(fitsSendLimit(message), () -> message + " was accepted past the limit");
        }
    }

    /** Only those that still await a receipt are sure to be pending. */
    private static boolean fitsSendLimit(Message message) {
        long held = message.flow.unsettled.stream()
                .filter(other -> other.wantsReceipt && !other.cancelled)
                .mapToLong(Message::charge)
                .sum();
        Socket from = message.flow.from;
        return held == 0
                || (held < from.real.sendLimit()
                        && (from.destinationLimit == 0 || held + message.charge() <= from.destinationLimit));
    }

    /** Takes all the notifications that a socket had. */
    void onNotifications(Socket socket, List<ControlMessage.Incoming> notifications) {
        for (ControlMessage.Incoming notification : notifications) {
            world.note("is notified", socket + " of " + notification);
            Flow flow = socket.flows.values().stream()
                    .filter(each -> notification instanceof ControlMessage.PortGone gone
                            && gone.destination().equals(each.to.address)
                            && (gone.outcome() == Delivery.EXPIRED ? world.plan.forgets() : each.to.unboundSpells > 1))
                    .findFirst()
                    .orElseThrow(() -> new AssertionError(socket + " got " + notification + " for no reason"));
            flow.goneByMonitor = true;
        }
        for (Flow flow : socket.flows.values()) {
            world.check(flow.goneByMonitor || !flow.goneByReceipt, () -> "the port monitor missed " + flow);
        }
    }

    void onArrival(Slot slot, RdsAddress source, ByteBuffer bytes) {
        int id = bytes.remaining() < Integer.BYTES ? -1 : bytes.getInt(0);
        if (id < 0 || id >= messages.size()) {
            world.fail(slot + " got a datagram that nobody sent", null);
            return;
        }
        Message message = messages.get(id);
        Flow flow = message.flow;
        world.note("arrives", message);
        world.check(!message.arrived, () -> message + " arrived twice");
        world.check(id > flow.lastArrived, () -> message + " arrived after datagram " + flow.lastArrived);
        world.check(bytes.equals(message.payload()), () -> message + " arrived damaged");
        world.check(
                flow.to == slot && source.equals(flow.from.slot.address),
                () -> message + " arrived at " + slot + " from " + source);
        message.arrived = true;
        flow.lastArrived = id;
        slot.socket.incarnation.heardFrom.add(flow.from.incarnation);
        flow.deliveredUnread -= message.knownUnread ? message.charge() : 0;
        checkReceiptIsTrue(message);
    }

    void onReceipt(Message message, Delivery outcome) {
        Flow flow = message.flow;
        world.note("receipt " + outcome, message);
        message.outcome = outcome;
        flow.goneByReceipt |= outcome == Delivery.NO_SUCH_PORT || outcome == Delivery.EXPIRED;
        checkReceiptIsTrue(message);
        boolean excused = switch (outcome) {
            case DELIVERED -> true;
            case NO_SUCH_PORT -> flow.to.unboundSpells > message.unboundSpells;
            case CANCELLED -> message.cancelled;
            case EXPIRED ->
                world.now() - flow.workedAt >= world.plan.forgetTime().toNanos();
            case UNKNOWN -> mayBeUnknown(message);
            default -> false;
        };
        world.check(excused, () -> message + " ended as " + outcome + " for no reason");
        if (outcome == Delivery.DELIVERED) {
            flow.workedAt = world.now();
            // A new link repeats the map. It does not repeat a grant that was lost with the old one.
            message.knownUnread =
                    !message.arrived && (world.plan.olderPercent() == 100 || message.disconnects == disconnects(flow));
            flow.deliveredUnread += message.knownUnread ? message.charge() : 0;
        }
        // Outcomes come in order, so this settles those before it that asked for no receipt.
        while (!flow.unsettled.isEmpty() && flow.unsettled.getFirst().id <= message.id) {
            flow.unsettled.removeFirst();
        }
    }

    private boolean mayBeUnknown(Message message) {
        return message.cancelled || world.plan.forgets() || message.flow.to.host.deaths > message.deathsKnown;
    }

    private void checkReceiptIsTrue(Message message) {
        Delivery outcome = message.outcome;
        world.check(
                !message.arrived || outcome == null || outcome == Delivery.DELIVERED || outcome == Delivery.UNKNOWN,
                () -> message + " arrived, and was reported as " + outcome);
    }

    void onClosed(Object what, long pending, long givenUp) {
        world.check(givenUp == pending, () -> what + " had " + pending + " pending, and gave up " + givenUp);
    }

    void onStart(Incarnation incarnation) {
        for (Host other : world.hosts) {
            // An incarnation that has ended may still have a dial on its way, or waiting for a route.
            incarnation.deathsKnown.put(other, 0);
        }
        incarnation.node.addPeerListener(event -> onEvent(incarnation, event));
    }

    private void onEvent(Incarnation incarnation, PeerEvent event) {
        Host peer = world.hosts.stream()
                .filter(host -> host.address.equals(event.peer().address()))
                .findFirst()
                .orElse(null);
        world.note("hears " + event.kind(), incarnation + " of " + event.peer());
        boolean right = peer != null
                && switch (event.kind()) {
                    case UP -> incarnation.reportedUp.add(peer);
                    case DOWN ->
                        incarnation.reportedUp.remove(peer) || event.peer().state() == PeerStatus.State.CONNECTING;
                    case ADDRESS_LOST, ADDRESS_GAINED -> false;
                    case RESTARTED ->
                        incarnation.restartsHeard.merge(peer, 1, Integer::sum) <= peer.deaths || world.plan.forgets();
                };
        world.check(right, () -> incarnation + " heard " + event + ", which cannot be");
    }

    void afterStep(Incarnation incarnation) {
        RdsStatistics statistics = incarnation.node.statistics();
        world.check(
                statistics.sendMemory() <= HALF_MEMORY + COPY_BYTES,
                () -> incarnation + " holds too much to send: " + statistics);
        long slack = world.plan.olderPercent() > 0 ? SLACK_BYTES : SLACK_WITH_CREDIT_BYTES;
        world.check(
                statistics.receiveMemory() <= HALF_MEMORY + HALF_MEMORY / 4 + slack,
                () -> incarnation + " holds too much unread: " + statistics);
        world.check(statistics.get(Counter.PROTOCOL_ERRORS) == 0, () -> incarnation + " saw the protocol broken");
        world.check(statistics.get(Counter.CONNECTS) < MOST_LINKS, () -> incarnation + " makes links without end");
        for (Slot slot : incarnation.host.slots) {
            if (slot.socket != null) {
                checkBooks(slot.socket);
            }
        }
    }

    private void checkBooks(Socket socket) {
        SendSummary summary = socket.real.sendSummary();
        world.check(
                summary.pending() + summary.failed() + summary.count(Delivery.DELIVERED) == socket.sent.size(),
                () -> socket + " sent " + socket.sent.size() + " datagrams, and has " + summary);
        if (summary.pending() == 0) {
            socket.flows.values().forEach(flow -> flow.unsettled.removeIf(message -> message.arrived));
        }
    }

    /** Checks that a running node has noticed each peer that it has been unable to hear for the silence limit. */
    void onTimePassed(Incarnation incarnation, long nanos) {
        for (Host other : world.hosts) {
            if (!world.streams.isBlocked(other.ip, incarnation.host.ip)) {
                incarnation.deafNanos.remove(other);
            } else if (incarnation.deafNanos.merge(other, nanos, Long::sum)
                    > Plan.SILENCE_LIMIT.toNanos() + LATENESS_NANOS) {
                world.check(
                        !incarnation.reportedUp.contains(other),
                        () -> incarnation + " has not noticed that " + other + " is gone");
            }
        }
    }

    void onEnd(Incarnation incarnation) {
        RdsStatistics statistics = incarnation.node.statistics();
        world.check(
                statistics.sendMemory() + statistics.receiveMemory() == 0,
                () -> incarnation + " has ended and holds memory: " + statistics);
        for (Delivery outcome : Delivery.values()) {
            long count = incarnation.sockets.stream()
                    .mapToLong(socket -> socket.real.sendSummary().count(outcome))
                    .sum();
            world.check(
                    !COUNTED.containsKey(outcome) || statistics.get(COUNTED.get(outcome)) == count,
                    () -> incarnation + " had " + count + " " + outcome + ", and counted " + statistics);
        }
        for (Host other : world.hosts) {
            long met = other.incarnations.stream()
                    .filter(incarnation.heardFrom::contains)
                    .count();
            world.check(
                    incarnation.restartsHeard.getOrDefault(other, 0) >= met - 1 || world.plan.forgets(),
                    () -> incarnation + " met " + met + " incarnations of " + other
                            + ", and was not told of each restart");
        }
        for (Counter counter : List.of(
                Counter.DROPPED_NO_SUCH_PORT,
                Counter.SEND_REFUSED,
                Counter.SEND_UNKNOWN,
                Counter.RETRANSMISSIONS,
                Counter.DUPLICATES,
                Counter.PEERS_THROTTLED,
                Counter.PEERS_FORGOTTEN)) {
            world.counts.merge("counted " + counter, statistics.get(counter), Long::sum);
        }
    }

    /** Runs once every incarnation has ended, when all that was delivered has been read. */
    void atTheEnd() {
        world.hosts.forEach(
                host -> host.incarnations.forEach(incarnation -> incarnation.sockets.forEach(this::checkFates)));
        long dropped = world.counts.get("counted " + Counter.DROPPED_NO_SUCH_PORT);
        long refused = world.counts.get("counted " + Counter.SEND_REFUSED);
        world.check(
                refused <= dropped && dropped <= refused + world.counts.get("counted " + Counter.SEND_UNKNOWN),
                () -> refused + " datagrams were refused, and receivers counted " + dropped);
    }

    private void checkFates(Socket socket) {
        checkBooks(socket);
        SendSummary summary = socket.real.sendSummary();
        for (Message message : socket.sent) {
            world.check(message.outcome != null || !message.wantsReceipt, () -> message + " never got its receipt");
            world.check(
                    message.outcome != Delivery.DELIVERED || message.arrived,
                    () -> message + " was reported as delivered, and never arrived");
            world.check(
                    message.arrived || mayBeUnknown(message) || message.flow.to.unboundSpells > message.unboundSpells,
                    () -> message + " was lost");
        }
        long arrived = socket.sent.stream().filter(message -> message.arrived).count();
        long delivered = summary.count(Delivery.DELIVERED);
        world.check(
                summary.pending() == 0
                        && delivered <= arrived
                        && arrived <= delivered + summary.count(Delivery.UNKNOWN),
                () -> arrived + " datagrams of " + socket + " arrived, and it has " + summary);
    }
}
