package io.rds4j.ib.disni;

import io.rds4j.ib.disni.jni.Natives;

/** An eventfd. The lock keeps a late wake-up from writing to whatever file takes its number next. */
final class WakeupChannel {
    final int descriptor;
    private boolean closed;

    WakeupChannel(int descriptor) {
        this.descriptor = descriptor;
    }

    synchronized void wake() {
        if (!closed) {
            Natives.wake(descriptor);
        }
    }

    synchronized void close() {
        closed = true;
        Natives.closeWaker(descriptor);
    }
}
