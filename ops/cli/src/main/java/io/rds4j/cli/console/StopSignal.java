package io.rds4j.cli.console;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.ExitCode;

/** Turns SIGTERM, SIGINT and SIGHUP into a stop request, so that a command ends cleanly with its own exit status. */
public final class StopSignal {
    private static final int STALL_SECONDS = 10;
    private static final int CLOSING_SECONDS = 5;

    private final Thread hook = new Thread(this::stopCommand, "rds-stop");
    private final CountDownLatch finished = new CountDownLatch(1);
    private volatile boolean requested;
    private volatile long requestedNanos;
    private volatile boolean progressed;
    private volatile Runnable wakeUp = () -> {};
    private volatile long firstWaitSeconds = STALL_SECONDS;
    private volatile int status = ExitCode.SOFTWARE;

    public static StopSignal install() {
        StopSignal signal = new StopSignal();
        Runtime.getRuntime().addShutdownHook(signal.hook);
        return signal;
    }

    public boolean isRequested() {
        return requested;
    }

    /** Returns whether a signal came at least this long ago. */
    public boolean hasWaited(Duration time) {
        return requested && System.nanoTime() - requestedNanos >= time.toNanos();
    }

    /**
     * Sets the action that wakes the command. The command must check {@link #isRequested} after this call and before
     * each wait.
     */
    public void wakeWith(Runnable action) {
        wakeUp = action;
    }

    /** Runs an action on a signal, or now if one has come. It may run twice. */
    public void whenRequested(Runnable action) {
        wakeWith(action);
        if (requested) {
            action.run();
        }
    }

    /** Lets the command drain for this long before it counts as stuck. */
    public void allow(Duration linger) {
        firstWaitSeconds = Math.max(STALL_SECONDS, linger.toSeconds() + CLOSING_SECONDS);
    }

    /** Records progress, which extends a stopping command's deadline. */
    public void noteProgress() {
        if (requested) {
            progressed = true;
        }
    }

    public void exit(int exitStatus) {
        status = exitStatus;
        finished.countDown();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException signalled) {
            return; // The hook is running, and exits with this status.
        }
        System.exit(exitStatus);
    }

    private void stopCommand() {
        requestedNanos = System.nanoTime();
        requested = true;
        if (finished.getCount() > 0) {
            wakeUp.run();
        }
        try {
            for (long wait = firstWaitSeconds; !finished.await(wait, TimeUnit.SECONDS); wait = STALL_SECONDS) {
                if (!progressed) {
                    Terminal.error("rds", "stuck for " + wait + " s while stopping; output may be missing");
                    break;
                }
                progressed = false;
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        Runtime.getRuntime().halt(status);
    }
}
