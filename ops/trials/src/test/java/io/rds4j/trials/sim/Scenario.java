package io.rds4j.trials.sim;

import io.rds4j.RdsException;
import java.time.Duration;

/** One part of a seed: real nodes on one thread, and the steps in which their virtual time passes. */
public abstract class Scenario {
    private static final long SHORTEST_STEP_NANOS = 2_000;
    private static final long LONGEST_STEP_NANOS = Duration.ofMillis(20).toNanos();

    protected final World world;
    /** Null if the nodes use streams. */
    protected final Roce roce;

    private long stepNanos = SHORTEST_STEP_NANOS;

    protected Scenario(World world, Roce roce) {
        this.world = world;
        this.roce = roce;
    }

    protected abstract void run() throws RdsException;

    /** Gives each node a turn. Returns 0 if one did something, or else the time until the next timer. */
    protected abstract long stepNodes();

    void onTimePassed(long nanos) {}

    /** Time passes in steps that grow while nothing happens. */
    protected final void step() {
        world.finishLookUps();
        long wait = stepNodes();
        stepNanos = wait == 0 ? SHORTEST_STEP_NANOS : Math.min(LONGEST_STEP_NANOS, 2 * stepNanos);
        long nanos = Math.max(SHORTEST_STEP_NANOS, Math.min(wait, stepNanos));
        world.advance(nanos);
        onTimePassed(nanos);
        world.throwIfFailed();
    }

    /** Takes a few short steps, or none, so that the next action meets the last one's effects half way. */
    protected final void stepBriefly() {
        stepNanos = SHORTEST_STEP_NANOS;
        for (int left = world.anySize(3); left > 0; left--) {
            step();
        }
    }

    protected final void pass(long nanos) {
        long end = world.now() + nanos;
        while (world.now() - end < 0) {
            step();
        }
    }

    /** Stops the networks from making faults of their own. */
    protected final void calm() {
        world.calm = true;
        if (roce != null) {
            roce.calm();
        }
    }
}
