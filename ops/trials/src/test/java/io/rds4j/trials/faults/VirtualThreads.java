package io.rds4j.trials.faults;

import java.util.concurrent.ThreadFactory;

/** Virtual threads, for code that is compiled for a JDK without them. */
final class VirtualThreads {
    private VirtualThreads() {}

    static ThreadFactory factory() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory)
                Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }
}
