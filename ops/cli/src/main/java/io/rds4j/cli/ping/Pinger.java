package io.rds4j.cli.ping;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.NodeAddress;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.Destinations;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Sends pings and prints replies. A pong is empty, so only the socket that gets it says which ping it answers. */
final class Pinger {
    private static final long ATTEMPT_CHECK_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LONG_WAIT_NANOS = TimeUnit.DAYS.toNanos(1);
    private static final Duration LAST_REPLIES = Duration.ofSeconds(1);

    /** Where the replies are printed. */
    @FunctionalInterface
    interface Lines {
        void println(String line) throws CommandFailure;
    }

    /** A socket and its latest ping. */
    private static final class Slot {
        final RdsSocket socket;
        long number;
        long sentNanos;
        boolean waiting;

        Slot(RdsSocket socket) {
            this.socket = socket;
        }
    }

    private final RdsNode node;
    private final RdsSelector selector;
    private final NodeAddress destination;
    private final StopSignal stop;
    private final Lines out;
    private final List<Slot> slots = new ArrayList<>();
    private final OutgoingMessage ping;
    private final IncomingMessage incoming = new IncomingMessage().timeout(Duration.ZERO);
    private int turn;

    Pinger(
            RdsNode node,
            RdsSelector selector,
            NodeAddress destination,
            int sockets,
            int typeOfService,
            StopSignal stop,
            Lines out)
            throws RdsException {
        this.node = node;
        this.selector = selector;
        this.destination = destination;
        this.stop = stop;
        this.out = out;
        ping = new OutgoingMessage().to(destination.port(0)).timeout(Duration.ZERO);
        for (int i = 0; i < sockets; i++) {
            RdsSocket socket = node.bind(0);
            socket.setTypeOfService(typeOfService);
            selector.register(socket, RdsSelector.Interest.READ);
            slots.add(new Slot(socket));
        }
    }

    /** Returns whether any reply came. */
    boolean run(PingSchedule schedule) throws IOException {
        stop.wakeWith(selector::wakeup);
        RdsSelector.Handler reader = (socket, interests) -> read(socket, schedule);
        while (!stop.isRequested()) {
            Slot free = nextFreeSlot();
            long now = System.nanoTime();
            long untilPing = free == null ? Long.MAX_VALUE : schedule.nanosUntilPing(now);
            if (free != null && untilPing <= 0) {
                send(free, schedule);
                continue;
            }
            long untilEnd = schedule.nanosUntilEnd(now, free == null);
            if (untilEnd <= 0) {
                break;
            }
            if (!schedule.hasReply()
                    && Destinations.lastFailure(node, destination).isPresent()) {
                schedule.onFailedAttempt(now);
            }
            long longest = schedule.hasReply() ? LONG_WAIT_NANOS : ATTEMPT_CHECK_NANOS;
            selector.select(Duration.ofNanos(Math.min(longest, Math.min(untilPing, untilEnd))), reader);
        }
        if (stop.isRequested() && schedule.hasReply()) {
            awaitLastReplies(reader);
        }
        return schedule.hasReply();
    }

    private void awaitLastReplies(RdsSelector.Handler reader) throws IOException {
        while (unanswered() > 0 && !stop.hasWaited(LAST_REPLIES)) {
            selector.select(LAST_REPLIES.dividedBy(10), reader);
        }
        if (unanswered() > 0) {
            Terminal.error("rds ping", "stopped with " + Terminal.count(unanswered(), "ping") + " unanswered");
        }
    }

    private long unanswered() {
        return slots.stream().filter(slot -> slot.waiting).count();
    }

    private @Nullable Slot nextFreeSlot() {
        for (int i = 0; i < slots.size(); i++) {
            Slot slot = slots.get((turn + i) % slots.size());
            if (!slot.waiting) {
                return slot;
            }
        }
        return null;
    }

    private void send(Slot slot, PingSchedule schedule) throws IOException {
        turn = slots.indexOf(slot) + 1;
        slot.sentNanos = System.nanoTime();
        slot.number = schedule.onPing(slot.sentNanos);
        slot.waiting = true;
        if (slot.socket.sendmsg(ping.with(new ControlMessage.ReceiptRequest(slot.number))) != SendStatus.QUEUED) {
            lose(slot, schedule, "no room to send");
        }
    }

    private void read(RdsSocket socket, PingSchedule schedule) throws IOException {
        for (Slot slot : slots) {
            while (slot.socket.equals(socket) && socket.recvmsg(incoming)) {
                if (incoming.isNotification()) {
                    onReceipts(slot, schedule);
                } else if (incoming.source().port() == 0) {
                    onPong(slot, schedule, System.nanoTime());
                }
            }
        }
    }

    /** Frees the socket of a ping that was lost with its peer. Otherwise the socket would never be reused. */
    private void onReceipts(Slot slot, PingSchedule schedule) throws CommandFailure {
        for (ControlMessage.Incoming control : incoming.controls()) {
            if (slot.waiting
                    && control instanceof ControlMessage.Receipt receipt
                    && receipt.token() == slot.number
                    && !receipt.outcome().isSuccess()) {
                lose(slot, schedule, receipt.outcome() == Delivery.UNKNOWN ? "peer restarted or lost" : "unreachable");
            }
        }
    }

    private void onPong(Slot slot, PingSchedule schedule, long nowNanos) throws CommandFailure {
        NodeAddress from = incoming.source().node();
        String other = from.host().equals(destination.host()) ? "" : " (" + from + ")";
        if (slot.waiting) {
            slot.waiting = false;
            schedule.onReply(nowNanos);
            print(slot, nowNanos, other);
        } else {
            print(slot, nowNanos, other + " DUP!");
        }
    }

    private void lose(Slot slot, PingSchedule schedule, String reason) throws CommandFailure {
        slot.waiting = false;
        schedule.onLoss();
        print(slot, System.nanoTime(), " ERROR: " + reason);
    }

    private void print(Slot slot, long nowNanos, String suffix) throws CommandFailure {
        long micros = TimeUnit.NANOSECONDS.toMicros(nowNanos - slot.sentNanos);
        out.println(String.format(Locale.ROOT, " %3d: %d usec%s", slot.number, micros, suffix));
    }
}
