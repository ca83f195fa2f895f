package io.rds4j.trials.races;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.testing.Task;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;

/** Lincheck's model checker, set up for our classes. */
public final class Model {
    private Model() {}

    /**
     * Lincheck wakes a parked thread for no reason, which would hide every lost wake-up, except inside a muted method. So
     * the endless park is muted. The lock's spin is too, since its 64 tries would use up the interleavings.
     */
    static ModelCheckingOptions options(int interleavings) {
        return new ModelCheckingOptions()
                .invocationsPerIteration(interleavings)
                .actorsBefore(0)
                .actorsAfter(0)
                .minimizeFailedScenario(false)
                .addGuarantee(ManagedStrategyGuaranteeKt.forClasses(Deadlines.class.getName())
                        .methods("park")
                        .mute$lincheck())
                .addGuarantee(ManagedStrategyGuaranteeKt.forClasses(BriefLock.class.getName())
                        .methods("lock", "tryLock", "unlock")
                        .mute$lincheck());
    }

    /** Explores a class whose one operation starts threads of its own, and returns true if all went well. */
    public static void explore(Class<?> story, int interleavings) {
        options(interleavings)
                .iterations(1)
                .threads(1)
                .actorsPerThread(1)
                .sequentialSpecification(Happy.class)
                .check(story);
    }

    /** What every story must amount to. One that throws or hangs does not. */
    public static final class Happy {
        public boolean run() {
            return true;
        }
    }

    public static long never() {
        return Deadlines.after(Deadlines.FOREVER);
    }

    /** Runs each part on a thread of its own, and returns whether all ended without throwing. */
    static boolean together(Task.Work... parts) throws InterruptedException {
        boolean[] ended = new boolean[parts.length];
        Thread[] threads = new Thread[parts.length];
        for (int i = 0; i < parts.length; i++) {
            int index = i;
            threads[i] = new Thread(() -> {
                try {
                    parts[index].run();
                    ended[index] = true;
                } catch (Exception failure) {
                    throw new AssertionError(failure);
                }
            });
            threads[i].start();
        }
        boolean all = true;
        for (int i = 0; i < parts.length; i++) {
            threads[i].join();
            all &= ended[i];
        }
        return all;
    }
}
