package io.rds4j.core.log;

import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.spi.SLF4JServiceProvider;

/** Gives SLF4J's loggers, or the JDK's where SLF4J has no provider: it would complain, and then drop our warnings. */
@SuppressWarnings("exports") // The modules that this is exported to require SLF4J themselves.
public final class Loggers {
    private static final boolean HAS_PROVIDER = hasProvider();

    private Loggers() {}

    /** Returns the logger that is named after a class. */
    public static Logger of(Class<?> owner) {
        return HAS_PROVIDER ? LoggerFactory.getLogger(owner) : new JdkLogger(owner.getName());
    }

    /**
     * Logs a warning that must be seen. While the JVM exits it goes to standard error, because logging frameworks close
     * their handlers in shutdown hooks of their own.
     */
    public static void warnEvenAtExit(Logger log, String message) {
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

    private static boolean hasProvider() {
        try {
            return System.getProperty("slf4j.provider") != null
                    || ServiceLoader.load(SLF4JServiceProvider.class, LoggerFactory.class.getClassLoader()).stream()
                            .findAny()
                            .isPresent();
        } catch (ServiceConfigurationError broken) {
            return true; // SLF4J will say what is wrong with it.
        }
    }
}
