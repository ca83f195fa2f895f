package io.rds4j.core.concurrent;

import org.slf4j.Logger;

/** Reports losses that may be found while the JVM exits, when logging frameworks have closed their handlers. */
@SuppressWarnings("exports") // The modules that this is exported to require SLF4J themselves.
public final class ExitLog {
    private ExitLog() {}

    /** Logs a warning, or prints it to standard error if the JVM is exiting. */
    public static void warn(Logger log, String message) {
        if (isExiting()) {
            System.err.println("WARNING " + log.getName() + " - " + message);
        } else {
            log.warn(message);
        }
    }

    private static boolean isExiting() {
        try {
            Runtime.getRuntime().removeShutdownHook(Thread.currentThread());
            return false;
        } catch (IllegalStateException shuttingDown) {
            return true;
        }
    }
}
