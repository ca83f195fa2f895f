package io.rds4j.trials.sim;

import io.rds4j.RdsException;
import io.rds4j.trials.LogTap;
import java.io.PrintStream;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.slf4j.event.Level;

/**
 * Runs a seed: a cluster whose nodes stay where they are, one whose addresses move, and one in which some parties are stalled. Each method throws an
 * error that says how to replay the seed if a promise is broken. The trace may be null.
 */
public final class Simulation {
    /** What a run did. The same seed gives the same result. */
    public record Result(long digest, Map<String, Long> counts) {}

    private Simulation() {}

    public static Result run(long seed, PrintStream trace) {
        Result fixed = runFixed(seed, trace);
        Result moving = runMoving(seed, trace);
        Result isolated = runIsolated(seed, trace);
        Map<String, Long> counts = new TreeMap<>(fixed.counts());
        moving.counts().forEach((what, count) -> counts.put("moving: " + what, count));
        isolated.counts().forEach((what, count) -> counts.put("isolated: " + what, count));
        return new Result(31 * (31 * fixed.digest() + moving.digest()) + isolated.digest(), counts);
    }

    public static Result runFixed(long seed, PrintStream trace) {
        return run(seed, trace, FixedCluster::new);
    }

    public static Result runMoving(long seed, PrintStream trace) {
        return run(seed, trace, MovingCluster::new);
    }

    public static Result runIsolated(long seed, PrintStream trace) {
        return run(seed, trace, (world, roce) -> new IsolatedCluster(world));
    }

    private static Result run(long seed, PrintStream trace, BiFunction<World, Roce, Scenario> scenario) {
        World world = new World(seed, trace);
        LogTap.READER.set((level, line, cause) -> {
            world.trace("logs", line);
            if (level == Level.ERROR) {
                world.fail("a node logged: " + line + ": " + cause, cause);
            }
        });
        try (Roce roce = world.plan.roce() ? new Roce(world) : null) {
            world.trace("plan", world.plan);
            scenario.apply(world, roce).run();
            world.throwIfFailed();
            return new Result(world.digest, world.counts);
        } catch (RdsException | RuntimeException | AssertionError failure) {
            throw new AssertionError(
                    "seed " + seed + ": " + failure.getMessage() + "\n  ops/trials/run simulate --replay " + seed,
                    failure);
        } finally {
            LogTap.READER.remove();
        }
    }
}
