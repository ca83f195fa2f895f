package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;

import io.rds4j.RdsSocket;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Moves lanes between the loops of two nodes, and breaks their links, under traffic that checks its own order. */
public final class MovingLanes {
    private static final int PATHS = 4;

    private MovingLanes() {}

    /** Returns only after 200 moves. Each node needs several loops. */
    public static void check(Rig rig, List<CoreNode> nodes) throws Exception {
        List<Task> tasks = new ArrayList<>();
        AtomicLong moves = new AtomicLong();
        for (int path = 0; path < PATHS; path++) {
            RdsSocket sender = bind(nodes.get(path % 2));
            RdsSocket receiver = bind(nodes.get(1 - path % 2));
            sender.setPath(path);
            tasks.add(rig.start(() -> {
                for (int first = 0; moves.get() < 200; first += 200) {
                    Traffic.send(sender, receiver.localAddress(), first, first + 200);
                    Traffic.expect(receiver, first, first + 200);
                }
                Traffic.drain(sender);
                Traffic.expectNothing(receiver);
            }));
        }

        Random random = new Random(1);
        while (!tasks.stream().allMatch(Task::isDone)) {
            CoreNode node = nodes.get(random.nextInt(2));
            if (moveALane(node.loops(), random) && moves.incrementAndGet() % 50 == 25) {
                node.resetConnections();
            }
            LockSupport.parkNanos(200_000);
        }
        for (Task task : tasks) {
            task.join();
        }
    }

    private static boolean moveALane(IoLoops loops, Random random) {
        return loops.control().lock().get(() -> {
            IoLoop from = loops.io().get(random.nextInt(loops.io().size()));
            IoLoop to = loops.io().get(random.nextInt(loops.io().size()));
            var lanes = loops.balancer().lanesOf(from).stream().limit(1).toList();
            if (from == to || lanes.isEmpty()) {
                return false;
            }
            loops.balancer().move(lanes, from, to);
            return loops.balancer().lanesOf(to).containsAll(lanes);
        });
    }
}
