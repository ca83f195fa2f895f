package io.rds4j.cli.selftest;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.selftest.steps.ChildMessage;
import io.rds4j.cli.selftest.steps.ChildMessage.Kind;
import io.rds4j.cli.selftest.steps.Deadline;
import io.rds4j.cli.selftest.steps.Introduction;
import io.rds4j.cli.selftest.steps.Session;
import io.rds4j.cli.selftest.steps.StepFailure;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.nio.file.Files;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** What the child JVM does: it opens the device, runs one side or both, and tells its parent as it goes. */
public final class Worker {
    /** The listening side gives up after this share of the time, before its parent would report a hang. */
    private static final double WAITING_SHARE = 0.9;

    private final Plan plan;
    private final Nodes nodes;
    private final @Nullable String adapter;
    private final Deadline end;
    private final BlockingQueue<ChildMessage> results = new LinkedBlockingQueue<>();
    private final List<Session> sessions = new CopyOnWriteArrayList<>();

    /** Builds a node that has the user's settings and RDMA alone. */
    public interface Nodes {
        RdsNode build(@Nullable String adapter, NodeAddress address) throws IOException;
    }

    private interface Task {
        void run() throws IOException;
    }

    private Worker(Plan plan, Assignment assignment, Nodes nodes) {
        this.plan = plan;
        this.nodes = nodes;
        adapter = assignment.device() == null ? plan.adapter() : assignment.device();
        end = assignment.end();
    }

    /** Runs the test and halts the JVM. After a failure, an orderly exit could hang or hide the cause. */
    public static void run(Plan plan, Assignment assignment, Nodes nodes) throws InterruptedException {
        Worker worker = new Worker(plan, assignment, nodes);
        start("rds-test-parent", () -> worker.endWithParent(assignment));
        worker.work().send();
        Runtime.getRuntime().halt(0);
    }

    /**
     * Halts when standard input closes. It is a pipe from the parent, which closes when the parent stops the test or
     * dies.
     */
    private void endWithParent(Assignment assignment) {
        try {
            System.in.transferTo(OutputStream.nullOutputStream());
            if (!plan.isOneMachine()) {
                // On another thread, since a driver that hangs must not keep this JVM alive.
                Thread notifier = new Thread(() -> sessions.forEach(Session::notifyStopped), "rds-test-stop");
                notifier.start();
                notifier.join(Session.NOTIFY_TIMEOUT.toMillis());
            }
            Files.deleteIfExists(assignment.folder().resolve(ChildJvm.OPTIONS_FILE));
            Files.deleteIfExists(assignment.folder());
        } catch (IOException | InterruptedException leftBehind) {
            // There is nobody left to tell.
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }

    /** Returns the last message. */
    private ChildMessage work() throws InterruptedException {
        new ChildMessage(Kind.BEGIN, Step.OPEN.name()).send();
        try {
            open();
        } catch (IOException | InvalidAddressException unusable) {
            return new ChildMessage(Kind.UNAVAILABLE, String.valueOf(unusable.getMessage()));
        } catch (RuntimeException | LinkageError bug) {
            return new ChildMessage(Kind.FAILED, StepFailure.describe(bug));
        }
        for (int side = 0; side < sessions.size(); side++) {
            ChildMessage result = nextResult();
            if (result.kind() != Kind.PASSED) {
                return result;
            }
        }
        return ChildMessage.passed("");
    }

    /**
     * Checks here whether the peer has stopped, since a side may be blocked in an operation, or may fail because the
     * peer stopped.
     */
    private ChildMessage nextResult() throws InterruptedException {
        while (true) {
            ChildMessage result = results.poll(Session.FAILURE_CHECK.toMillis(), TimeUnit.MILLISECONDS);
            if (sessions.get(0).hasPeerStopped()) {
                return new ChildMessage(Kind.PEER_STOPPED, "");
            }
            if (result != null) {
                return result;
            }
        }
    }

    private void open() throws IOException {
        NodeAddress local = plan.local();
        NodeAddress peer = plan.peer();
        InetAddress address = local == null ? null : Destinations.lookUp(local).get(0);
        if (peer != null) {
            InetAddress target = Destinations.resolve(peer, address);
            address = address == null ? Destinations.sourceFor(target) : address;
            peer = new NodeAddress(target.getHostAddress(), peer.nodePort());
        }
        TestedDevice device = TestedDevice.find(adapter, address, fact -> new ChildMessage(Kind.FACT, fact).send());
        String host = device.address().getHostAddress();
        Session own = openSession(
                new NodeAddress(host, local == null || plan.isOneMachine() ? 0 : local.nodePort()), !plan.waits());
        Session partner = plan.isOneMachine() ? openSession(new NodeAddress(host, 0), false) : null;
        ChildMessage.passed("").send();
        new ChildMessage(Kind.BEGIN, Step.CONNECT.name()).send();

        Side side = new Side(own, device, ChildMessage::send);
        if (partner != null) {
            startSide(partner, () -> new Side(partner, device, unreported -> {}).follow(end, plan.timeout()));
            startSide(own, () -> side.lead(partner.node.address(), end));
        } else if (peer != null) {
            NodeAddress literal = peer;
            startSide(own, () -> side.lead(literal, end));
        } else {
            new ChildMessage(Kind.LISTENING, own.node.address().toString()).send();
            startSide(own, () -> side.follow(end.part(WAITING_SHARE), plan.timeout()));
        }
    }

    private Session openSession(NodeAddress address, boolean leads) throws IOException {
        Session session = new Session(nodes.build(adapter, address), leads, plan.stallTimeout());
        session.node.start();
        sessions.add(session);
        return session;
    }

    private void startSide(Session session, Task task) {
        start("rds-test-" + (session.leads ? "leader" : "follower"), () -> {
            try {
                task.run();
                results.add(ChildMessage.passed(""));
            } catch (IOException | RuntimeException failure) {
                String reason = StepFailure.describe(failure);
                boolean alone = failure instanceof Introduction.NoPeer && !plan.isOneMachine();
                if (!plan.isOneMachine() && !session.hasPeerStopped()) {
                    session.notifyFailure(reason);
                }
                results.add(new ChildMessage(alone ? Kind.UNAVAILABLE : Kind.FAILED, reason));
            }
        });
    }

    private static void start(String name, Runnable action) {
        Thread thread = new Thread(action, name);
        thread.setDaemon(true);
        thread.start();
    }
}
