package io.rds4j.trials.jvm;

/** Fills this JVM's heap for a while. */
public final class HeapHog {
    private static volatile Object[] held;

    private HeapHog() {}

    public static void fillFor(long millis) throws InterruptedException {
        Thread.sleep(0); // Linking the call can allocate.
        fill();
        Thread.sleep(millis);
        held = null;
    }

    static void runOnFullHeap(Runnable action) {
        fill();
        try {
            action.run();
        } finally {
            held = null;
        }
    }

    private static void fill() {
        for (int size = 1 << 16; size > 0; size /= 4) {
            try {
                while (true) {
                    Object[] next = new Object[size];
                    next[0] = held;
                    held = next;
                }
            } catch (OutOfMemoryError full) {
                // Smaller pieces may still fit.
            }
        }
    }
}
