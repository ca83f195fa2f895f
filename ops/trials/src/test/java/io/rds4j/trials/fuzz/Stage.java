package io.rds4j.trials.fuzz;

import static io.rds4j.core.testing.Rig.tcp;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import io.rds4j.spi.Builders;
import io.rds4j.testkit.net.Conditions;
import io.rds4j.testkit.net.MemoryPlatform;
import io.rds4j.testkit.net.StreamNetwork;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.random.RandomGenerator;

/** A network in memory whose nodes run on the caller's thread and a virtual clock, the same way each time. */
final class Stage extends MemoryPlatform implements AutoCloseable {
    private static final int MOST_STEPS = 100_000;

    private final AtomicLong now;
    private final SplittableRandom random = new SplittableRandom(1);
    private final List<CoreNode> nodes = new ArrayList<>();
    private final List<Transport> bare = new ArrayList<>();
    private final IoLoops bareLoops;

    /** Makes one on which a read gives at most this many bytes. */
    Stage(int readBytes) {
        this(new AtomicLong(), readBytes);
    }

    private Stage(AtomicLong now, int readBytes) {
        super(new StreamNetwork(now::get, new Conditions() {
            @Override
            public int window() {
                return 4 * FuzzCommand.MAX_INPUT_BYTES;
            }

            @Override
            public int readBytes() {
                return readBytes;
            }
        }));
        this.now = now;
        bareLoops = new IoLoops(now::get, new NodeMemory(8 << 20)::newCaches, 1, false);
    }

    CoreNode open(String host) throws RdsException {
        addHost(host);
        CoreNode node = CoreNode.create(Builders.read(Rig.tcp(host).memoryLimit(8 << 20)), this);
        nodes.add(node);
        node.start();
        return node;
    }

    /** Opens a transport with no node above it. */
    Transport openBare(String host) throws RdsException {
        StreamLinks links = new StreamLinks(8 << 20, StreamLinks.Layer.NONE);
        Transport transport = tcp(links)
                .open(new TransportProvider.Request(addHost(host), NodeAddress.DEFAULT_NODE_PORT, true, null));
        transport.start(bareLoops);
        bare.add(transport);
        return transport;
    }

    /** Runs everything for a time, and fails if that takes endless steps. */
    void pass(Duration time) {
        long end = now.get() + time.toNanos();
        for (int step = 0; step < MOST_STEPS; step++) {
            long wait = Long.MAX_VALUE;
            // Twice, since what one writes in an otherwise idle step is work for another.
            for (int turn = 0; turn < 2; turn++) {
                for (CoreNode node : nodes) {
                    wait = Math.min(wait, node.step());
                }
                wait = Math.min(wait, bareLoops.control().step());
            }
            if (wait > end - now.get()) {
                now.set(end);
                return;
            }
            now.addAndGet(wait);
        }
        throw new AssertionError("a node never comes to rest");
    }

    @Override
    public long nanoTime() {
        return now.get();
    }

    @Override
    public long wallMillis() {
        return 1;
    }

    @Override
    public RandomGenerator newRandom() {
        return random.split();
    }

    @Override
    public boolean hasThreads() {
        return false;
    }

    @Override
    public void close() {
        nodes.forEach(CoreNode::kill);
        bare.forEach(Transport::close);
    }
}
