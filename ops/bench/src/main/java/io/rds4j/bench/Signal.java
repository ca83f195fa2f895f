package io.rds4j.bench;

import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import picocli.CommandLine.ExitCode;

/** Makes a run that a signal cuts short end as a failure, with no process of its own left behind. */
final class Signal {
    private static final int TIMEOUT_SECONDS = 10;
    private static final CountDownLatch UNWOUND = new CountDownLatch(1);
    private static final Thread HOOK = new Thread(Signal::stop, "bench-stop");

    private static volatile boolean received;

    private Signal() {}

    static void install() {
        Runtime.getRuntime().addShutdownHook(HOOK);
    }

    static boolean wasReceived() {
        return received;
    }

    static void exit(int status) {
        UNWOUND.countDown();
        if (removeHook(HOOK)) {
            System.exit(status);
        }
    }

    /** Returns false if it is too late, as the JVM is stopping. */
    static boolean removeHook(Thread hook) {
        try {
            return Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException stopping) {
            return false;
        }
    }

    /** Each child has a hook that ends it. The run then fails, and cleans up as it unwinds. */
    private static void stop() {
        received = true;
        try {
            var unused = UNWOUND.await(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        System.err.println("rds bench: stopped by a signal before the end, so the figures are given up");
        Runtime.getRuntime().halt(ExitCode.SOFTWARE);
    }
}
