package io.rds4j.cli.stress;

import io.rds4j.Delivery;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.SendSummary;
import io.rds4j.cli.node.UnwantedInput;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.StressException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/**
 * One side's traffic, from the go bytes to the end. One thread drives every task: they share a connection, and a thread
 * that waits on a selector also reads the transport, so more threads would only add hand-overs.
 */
final class Run {
    private final StressSide side;
    private final Timing timing;
    private final ControlStream control;
    private final RdsSelector selector;
    private final Peer peer;
    private final StressReport report;
    private final Messages messages;
    private final BooleanSupplier stopRequested;
    private final List<StressTask> tasks = new ArrayList<>();
    private final RdsSelector.Handler handler;

    private boolean requesting;
    private long rows;
    private long messagesSeen;
    private long lastMessageNanos;

    /** Binds every task's socket. */
    Run(
            StressSide side,
            Timing timing,
            ControlStream control,
            RdsNode node,
            RdsSelector selector,
            Peer peer,
            StressReport report,
            BooleanSupplier stopRequested)
            throws IOException {
        this.side = side;
        this.timing = timing;
        this.control = control;
        this.selector = selector;
        this.peer = peer;
        this.report = report;
        this.stopRequested = stopRequested;
        messages = new Messages(side.options());
        RdmaMemory memory = new RdmaMemory(side);
        IdentityHashMap<RdsSocket, StressTask> bySocket = new IdentityHashMap<>();
        for (int i = 0; i < side.options().get(Field.TASKS); i++) {
            StressTask task =
                    new StressTask(side, i, node.bind(side.port(i)), selector, peer, messages, memory, report);
            tasks.add(task);
            bySocket.put(task.socket, task);
        }
        handler = (socket, ready) -> {
            StressTask task = bySocket.get(socket);
            if (task != null) {
                task.onReady(ready);
            }
        };
    }

    /** Runs to the end. On the passive side {@code goNanos} is from before its go byte, so never later than the peer's. */
    void run(long goNanos) throws IOException {
        control.watch(selector::wakeup);
        long endNanos;
        try {
            endNanos = exchange(goNanos);
        } catch (StressException.Loss loss) {
            // A peer closes the control stream before its sockets. If the stream is still open, the loss is a real
            // failure.
            if (control.poll() == ControlStream.State.OPEN) {
                throw loss;
            }
            endNanos = System.nanoTime();
        }
        ControlStream.State state = control.state();
        boolean stopped = stopRequested.getAsBoolean();
        boolean measured = report.isMeasuring();
        if (side.active() && !stopped && !isTimeUp()) {
            throw peer.failure("the passive side ended the run or died"
                    + (messages.isHeaderKnown() ? "" : " (with -v, rds-tools of 2011 and before needs -a 60)"));
        }
        if (peer.messages() == 0 && (measured || !(stopped || state == ControlStream.State.STOPPED))) {
            throw peer.failure("no message came from " + peer.address());
        }
        boolean unexplained = !side.active() && !stopped && state == ControlStream.State.CLOSED;
        long runSeconds = side.options().unsigned(Field.RUN_SECONDS);
        if (unexplained && runSeconds > 0 && endNanos - goNanos < timing.leastRunNanos(runSeconds, peer.isKernel())) {
            throw peer.failure("the active side ended the run early or died");
        }
        control.end(side.active() && !isTimeUp());
        for (StressTask task : tasks) {
            task.stopSending();
        }
        report.finish(endNanos);
        if (unexplained && runSeconds == 0 && !peer.isKernel()) {
            // An endless run may end without a stop byte, so ping the peer's node to rule out a crash.
            requireAnswer();
        }
        receiveUntil(endNanos + timing.second().toNanos(), () -> false);
    }

    /** Returns the time at which it ended. */
    private long exchange(long goNanos) throws IOException {
        long requestsAt = goNanos + timing.pause().toNanos();
        long tickAt = requestsAt + timing.pause().toNanos();
        lastMessageNanos = requestsAt;
        while (true) {
            long now = System.nanoTime();
            if (stopRequested.getAsBoolean() || control.state() != ControlStream.State.OPEN) {
                return now;
            }
            // A real passive side sends first if we wait. Its message shows which header size it expects from us.
            boolean listening = !messages.isHeaderKnown() && side.getsRequests();
            long startAt = requestsAt + (listening ? timing.pause().toNanos() / 2 : 0);
            if (!requesting && (side.active() ? now - startAt >= 0 : peer.messages() > 0)) {
                requesting = true;
                for (StressTask task : tasks) {
                    task.startRequests();
                }
            }
            if (now - tickAt >= 0) {
                tick(now);
                if (isTimeUp()) {
                    return now;
                }
                // After a long stall, restart the schedule, so that rows keep their length and do not come in a burst.
                long second = timing.second().toNanos();
                tickAt = (now - tickAt < second / 2 ? tickAt : now) + second;
            }
            long wakeAt = side.active() && !requesting ? startAt : tickAt;
            selector.select(Duration.ofNanos(Math.max(0, wakeAt - now)), handler);
        }
    }

    private boolean isTimeUp() {
        return side.active() && rows > 0 && rows == side.options().unsigned(Field.RUN_SECONDS);
    }

    private void tick(long nowNanos) throws IOException {
        checkProgress(nowNanos);
        if (report.isMeasuring()) {
            report.row(nowNanos);
            rows++;
        } else {
            report.start(nowNanos);
        }
    }

    private void checkProgress(long nowNanos) throws StressException {
        if (peer.messages() != messagesSeen) {
            messagesSeen = peer.messages();
            lastMessageNanos = nowNanos;
        }
        long limit = timing.silence().toNanos();
        if (nowNanos - lastMessageNanos > limit) {
            throw peer.failure("no message came from " + peer.address() + " for " + Timing.describe(timing.silence()));
        }
        for (StressTask task : tasks) {
            int port = task.socket.localAddress().port();
            SendSummary summary = task.socket.sendSummary();
            for (Delivery outcome : Delivery.values()) {
                if (!outcome.isSuccess() && summary.count(outcome) > 0) {
                    throw new StressException.Loss(
                            "a message from port " + port + " to " + peer.address() + " was lost ("
                                    + outcome.name().toLowerCase(Locale.ROOT).replace('_', ' ') + ")");
                }
            }
            if (task.longestWaitNanos(nowNanos) > limit) {
                throw peer.failure("a request from port " + port + " had no ack from " + peer.address() + " for "
                        + Timing.describe(timing.silence()));
            }
        }
    }

    void discardInput() throws IOException {
        for (StressTask task : tasks) {
            UnwantedInput.discard(task.socket);
        }
    }

    private void requireAnswer() throws IOException {
        RdsSocket socket = tasks.get(0).socket;
        socket.setSendTimeout(timing.answer());
        CompletableFuture<Delivery> receipt =
                socket.sendWithReceipt(ByteBuffer.allocate(0), peer.address().port(0));
        var unused = receipt.thenRun(selector::wakeup);
        receiveUntil(System.nanoTime() + timing.answer().toNanos(), receipt::isDone);
        if (!receipt.getNow(Delivery.UNKNOWN).isSuccess()) {
            throw peer.failure("the active side died");
        }
    }

    private void receiveUntil(long deadline, BooleanSupplier done) throws IOException {
        for (long left; (left = deadline - System.nanoTime()) > 0 && !done.getAsBoolean(); ) {
            selector.select(Duration.ofNanos(left), handler);
        }
    }
}
