package io.rds4j.trials.sim;

import io.rds4j.RdsException;
import io.rds4j.core.buffer.DirectMemory;
import io.rds4j.trials.LogTap;
import io.rds4j.trials.sim.calls.CallCluster;
import java.io.PrintStream;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import org.slf4j.event.Level;

/**
 * Runs a seed: a cluster whose nodes stay where they are, one whose addresses move, one in which some parties are stalled, and one of RPC
 * clients and servers. Each method throws an error that says how to replay the seed if a promise is broken. The trace may be null.
 */
public final class Simulation {
    /** What a run did. The same seed gives the same result. */
    public record Result(long digest, Map<String, Long> counts) {}

    private Simulation() {}

    public static Result run(long seed, PrintStream trace) {
        Result fixed = runFixed(seed, trace);
        Result moving = runMoving(seed, trace);
        Result isolated = runIsolated(seed, trace);
        Result calls = runCalls(seed, trace);
        Map<String, Long> counts = new TreeMap<>(fixed.counts());
        moving.counts().forEach((what, count) -> counts.put("moving: " + what, count));
        isolated.counts().forEach((what, count) -> counts.put("isolated: " + what, count));
        calls.counts().forEach((what, count) -> counts.put("calls: " + what, count));
        return new Result(
                31 * (31 * (31 * fixed.digest() + moving.digest()) + isolated.digest()) + calls.digest(), counts);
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

    /** One runs at a time, since the memory of calls is counted for the whole JVM. */
    public static synchronized Result runCalls(long seed, PrintStream trace) {
        if (DirectMemory.available() < DirectMemory.limit() / 2) {
            System.gc(); // Earlier seeds' buffers count until they are collected, and a shortage would change the run.
        }
        return run(seed, trace, CallCluster::new);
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
