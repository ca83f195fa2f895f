package io.rds4j.core.testing;

import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.Platform;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.wire.Hello;
import io.rds4j.spi.Builders;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Owns a test's nodes, proxies and threads, and ends them after it. Use it with {@code @RegisterExtension}. */
public final class Rig implements AfterEachCallback {
    private final List<RdsNode> nodes = new CopyOnWriteArrayList<>();
    private final List<AutoCloseable> others = new CopyOnWriteArrayList<>();

    /** Returns a builder for a TCP node on a free port of 127.0.0.1. */
    public static RdsNode.Builder tcp() {
        return tcp("127.0.0.1@0");
    }

    /** Returns a builder for a TCP node. */
    public static RdsNode.Builder tcp(String address) {
        Loopback.assumePresent(address);
        return RdsNode.builder().address(address).transport(TransportKind.TCP);
    }

    /** Returns a builder for a TCP node that does not listen. */
    public static RdsNode.Builder dialOnly() {
        return RdsNode.builder().dialOnly().transport(TransportKind.TCP);
    }

    /** Binds a free port, with timeouts that turn a hang into a failure. */
    public static RdsSocket bind(RdsNode node) throws RdsException {
        return bind(node, 0);
    }

    /** Binds a port, with timeouts that turn a hang into a failure. */
    public static RdsSocket bind(RdsNode node, int port) throws RdsException {
        return patient(node.bind(port));
    }

    /** Gives a socket timeouts that turn a hang into a failure. */
    public static RdsSocket patient(RdsSocket socket) {
        socket.setSendTimeout(Await.TIMEOUT);
        socket.setReceiveTimeout(Await.TIMEOUT);
        return socket;
    }

    /** Opens a node. */
    public RdsNode open(RdsNode.Builder builder) throws RdsException {
        RdsNode node = build(builder);
        node.start();
        return node;
    }

    /** Opens a node on a platform of the test's own. */
    public CoreNode open(RdsNode.Builder builder, Platform platform) throws RdsException {
        CoreNode node = CoreNode.create(Builders.read(builder), platform);
        nodes.add(node);
        node.start();
        return node;
    }

    /** Opens a node that takes no credit, as those of older releases do. Only maps and the throttle hold it back. */
    public RdsNode openWithoutCredit(RdsNode.Builder builder) throws RdsException {
        return open(builder, new SystemPlatform() {
            @Override
            public long features() {
                return Hello.FEATURES & ~Hello.CREDIT;
            }
        });
    }

    /** Builds a node and leaves it unstarted. To its peers it is dead, yet nothing else can take its address. */
    public RdsNode build(RdsNode.Builder builder) throws RdsException {
        RdsNode node = builder.build();
        nodes.add(node);
        return node;
    }

    /** Starts a proxy in front of a node. */
    public TcpProxy proxy(RdsNode target) throws IOException {
        return own(new TcpProxy(target.address()));
    }

    /** Closes something after the test, once the nodes are closed. */
    public <T extends AutoCloseable> T own(T resource) {
        others.add(resource);
        return resource;
    }

    /** Starts work on another thread. */
    public Task start(Task.Work work) {
        Task task = new Task(work);
        others.add(task::interrupt);
        return task;
    }

    /** Starts work on another thread, and returns once it blocks. */
    public Task blocked(Task.Work work) throws Exception {
        Task task = start(work);
        task.awaitBlocked();
        return task;
    }

    @Override
    public void afterEach(ExtensionContext context) throws Exception {
        Thread.interrupted();
        try {
            // Side by side, since each may wait a while for a goodbye that a broken link will not confirm.
            List<Task> closing = new ArrayList<>();
            for (RdsNode node : nodes) {
                closing.add(new Task(() -> node.close(Duration.ZERO)));
            }
            for (Task task : closing) {
                task.join();
            }
        } finally {
            for (AutoCloseable other : others) {
                other.close();
            }
            nodes.clear();
            others.clear();
        }
    }
}
