package io.rds4j.cli.settings;

import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Polls files for changes, since a directory watch misses files that are swapped through symbolic links. */
public final class Reloader {
    private static final Logger LOG = LoggerFactory.getLogger(Reloader.class);
    private static final long PERIOD_SECONDS = 2;

    private final String kept;
    private @Nullable String lastProblem;

    /** Reads files and applies any change. */
    public interface Reload {
        void run() throws IOException;
    }

    /** Makes one whose warnings begin with "Keeping" and these words. */
    public Reloader(String kept) {
        this.kept = kept;
    }

    /** Runs a step on a thread of its own, every two seconds until the process ends. */
    public static void repeat(String threadName, Runnable step) {
        Thread thread = new Thread(() -> loop(step), threadName);
        thread.setDaemon(true);
        thread.start();
    }

    private static void loop(Runnable step) {
        try {
            while (true) {
                TimeUnit.SECONDS.sleep(PERIOD_SECONDS);
                step.run();
            }
        } catch (InterruptedException ended) {
            Thread.currentThread().interrupt();
        }
    }

    /** Runs a reload. A failure is logged unless it repeats the previous one. */
    public void attempt(Reload reload) {
        try {
            reload.run();
            lastProblem = null;
        } catch (IOException | RuntimeException problem) {
            if (!Objects.equals(problem.getMessage(), lastProblem)) {
                LOG.warn("Keeping {}: {}", kept, problem.getMessage());
            }
            lastProblem = problem.getMessage();
        }
    }
}
