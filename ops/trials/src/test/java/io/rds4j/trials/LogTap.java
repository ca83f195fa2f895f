package io.rds4j.trials;

import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOPMDCAdapter;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/** Hands a thread its own log lines. A node logs a bug of its own and goes on, and a trial must not. */
public final class LogTap implements SLF4JServiceProvider {
    public interface Reader {
        void read(Level level, String line, Throwable cause);
    }

    public static final ThreadLocal<Reader> READER = ThreadLocal.withInitial(() -> (level, line, cause) -> {
        if (level.toInt() >= Level.WARN.toInt()) {
            System.err.println(level + " " + line + (cause == null ? "" : ": " + cause));
        }
        Thread.UncaughtExceptionHandler ofAChild = Thread.getDefaultUncaughtExceptionHandler();
        // A trial may fill the heap, but a node must keep within all other memory by itself.
        boolean overdrawn = line.contains("ran out of memory") && !line.matches(".*(heap|on purpose).*");
        if ((level == Level.ERROR || overdrawn) && ofAChild != null) {
            ofAChild.uncaughtException(Thread.currentThread(), new AssertionError(line, cause));
        }
    });

    @Override
    public ILoggerFactory getLoggerFactory() {
        return name -> new Tapped();
    }

    @Override
    public IMarkerFactory getMarkerFactory() {
        return new BasicMarkerFactory();
    }

    @Override
    public MDCAdapter getMDCAdapter() {
        return new NOPMDCAdapter();
    }

    @Override
    public String getRequestedApiVersion() {
        return "2.0.99";
    }

    @Override
    public void initialize() {}

    private static final class Tapped extends LegacyAbstractLogger {
        private static final long serialVersionUID = 1;

        @Override
        protected void handleNormalizedLoggingCall(
                Level level, Marker marker, String pattern, Object[] arguments, Throwable cause) {
            READER.get().read(level, MessageFormatter.basicArrayFormat(pattern, arguments), cause);
        }

        @Override
        protected String getFullyQualifiedCallerName() {
            return null;
        }

        @Override
        public boolean isTraceEnabled() {
            return false;
        }

        @Override
        public boolean isDebugEnabled() {
            return true;
        }

        @Override
        public boolean isInfoEnabled() {
            return true;
        }

        @Override
        public boolean isWarnEnabled() {
            return true;
        }

        @Override
        public boolean isErrorEnabled() {
            return true;
        }
    }
}
