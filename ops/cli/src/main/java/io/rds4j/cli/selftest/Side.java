package io.rds4j.cli.selftest;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.selftest.steps.Atomics;
import io.rds4j.cli.selftest.steps.ChildMessage;
import io.rds4j.cli.selftest.steps.ChildMessage.Kind;
import io.rds4j.cli.selftest.steps.Datagrams;
import io.rds4j.cli.selftest.steps.Deadline;
import io.rds4j.cli.selftest.steps.Introduction;
import io.rds4j.cli.selftest.steps.RawSends;
import io.rds4j.cli.selftest.steps.RefusedAccess;
import io.rds4j.cli.selftest.steps.Resets;
import io.rds4j.cli.selftest.steps.Session;
import io.rds4j.cli.selftest.steps.Speed;
import io.rds4j.cli.selftest.steps.StepFailure;
import io.rds4j.cli.selftest.steps.Transfers;
import io.rds4j.ib.adapter.Adapter;
import java.io.IOException;
import java.net.InetAddress;
import java.time.Duration;
import java.util.EnumSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes one node through the steps, from the handshake to the close. */
final class Side {
    /**
     * The share of the time that the steps divide. The rest covers overruns, since each step finishes its current
     * batch.
     */
    private static final double PLANNED_SHARE = 0.75;

    private final Session session;
    private final TestedDevice device;
    private final Consumer<ChildMessage> report;

    Side(Session session, TestedDevice device, Consumer<ChildMessage> report) {
        this.session = session;
        this.device = device;
        this.report = report;
    }

    /** Leads the test against a side that waits. */
    void lead(NodeAddress peer, Deadline end) throws IOException {
        String peersLine = Introduction.dial(session, peer, device.summary());
        run(peersLine, InetAddress.getByName(peer.host()), end);
    }

    /** Waits for a leader until a deadline, and then allows the test this long. */
    void follow(Deadline arrival, Duration timeout) throws IOException {
        String peersLine = Introduction.await(session, arrival, device.summary());
        run(peersLine, null, Deadline.after(timeout));
    }

    private void run(String peersLine, @Nullable InetAddress dialled, Deadline end) throws IOException {
        report.accept(new ChildMessage(Kind.MET, session.peer().node() + ", which says: " + peersLine));
        long millis = end.left().toMillis();
        Deadline sooner = Deadline.after(Duration.ofMillis(Math.max(0, Math.min(millis, session.exchange(millis)))));
        Deadline planned = sooner.part(PLANNED_SHARE);
        checkRdma(0);
        report.accept(ChildMessage.passed("over RDMA, from " + session.node.address()));
        for (Step step : EnumSet.range(Step.RAW_SENDS, Step.ROUND_TRIP)) {
            report.accept(new ChildMessage(Kind.BEGIN, step.name()));
            report.accept(check(step, dialled, planned.part(step.share())));
        }
        report.accept(new ChildMessage(Kind.BEGIN, Step.CLOSE.name()));
        // The peer may close before its last acknowledgement has gone, so unconfirmed datagrams are not a failure.
        session.node.close(session.stallTimeout.dividedBy(4));
    }

    private ChildMessage check(Step step, @Nullable InetAddress dialled, Deadline deadline) throws IOException {
        long posts = count(Counter.VERBS_POSTS);
        long breaks = count(Counter.DISCONNECTS);
        ChildMessage result = perform(step, dialled, deadline);
        breaks = count(Counter.DISCONNECTS) - breaks;
        // RDS hides a broken link by sending again, which would hide a faulty device too.
        if (breaks > 0 && step != Step.REFUSALS && step != Step.RESETS) {
            throw new StepFailure(
                    "the link broke by itself; times: " + Terminal.number(breaks) + session.lastLinkFailure());
        }
        checkRdma(posts);
        session.sync();
        return result;
    }

    private ChildMessage perform(Step step, @Nullable InetAddress dialled, Deadline deadline) throws IOException {
        return switch (step) {
            case RAW_SENDS -> rawSends(dialled, deadline);
            case SMALL_DATAGRAMS -> Datagrams.small(session, deadline);
            case TRANSFERS -> Transfers.run(session, deadline);
            case LARGE_DATAGRAMS -> Datagrams.large(session, deadline);
            case ATOMICS -> Atomics.run(session, device.attributes().atomics(), deadline);
            case REFUSALS -> RefusedAccess.run(session, deadline);
            case RESETS -> Resets.run(session, deadline);
            case BANDWIDTH -> Speed.bandwidth(session, deadline);
            case ROUND_TRIP -> Speed.roundTrip(session, deadline);
            default -> throw new IllegalArgumentException(step + " has no traffic of its own");
        };
    }

    private ChildMessage rawSends(@Nullable InetAddress dialled, Deadline deadline) throws IOException {
        // After a failure the adapter stays open, so that the peer learns the cause and not just of a disconnect.
        Adapter adapter = device.openBeside(session.node.address());
        ChildMessage result = RawSends.run(session, adapter, dialled, deadline);
        adapter.close();
        return result;
    }

    /** The node is built with no other transport. This shows that the traffic did go to a device. */
    private void checkRdma(long postsBefore) throws StepFailure {
        boolean otherLink = session.node.peers().stream()
                .flatMap(peer -> peer.transport().stream())
                .anyMatch(transport -> transport != TransportKind.IB);
        if (otherLink || count(Counter.CONNECTS) == 0 || count(Counter.VERBS_POSTS) <= postsBefore) {
            throw new StepFailure("the traffic did not go over RDMA");
        }
    }

    private long count(Counter counter) {
        return session.node.statistics().get(counter);
    }
}
