package io.rds4j.ib.disni;

import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * How long a device waits before it repeats a packet that was not acknowledged.
 *
 * @param code the time is 4.096 µs times 2 to this power; 0 leaves it to the kernel
 */
record AckTimeout(int code) {
    static final String PROPERTY = "io.rds4j.ackTimeoutMillis";

    private static final int MAX_MILLIS = 8000;
    private static final long UNIT_NANOS = 4096;

    /** Returns the shortest that is at least as long as the property's value, which may be null. */
    static AckTimeout parse(@Nullable String millis) throws IOException {
        if (millis == null) {
            return new AckTimeout(0);
        }
        int value = millis.matches("[0-9]{1,4}") ? Integer.parseInt(millis) : 0;
        if (value < 1 || value > MAX_MILLIS) {
            throw new IOException(PROPERTY + " must be from 1 to " + MAX_MILLIS + ", not '" + millis + "'");
        }
        return new AckTimeout(Long.SIZE - Long.numberOfLeadingZeros((value * 1_000_000L - 1) / UNIT_NANOS));
    }

    /** Sets it for an id that has not yet found its route, or accepted. */
    void apply(long id) throws NativeException {
        if (code != 0) {
            Natives.setAckTimeout(id, code);
        }
    }
}
