package io.rds4j.ib.disni;

import io.rds4j.ib.disni.jni.Natives;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/**
 * The kernel's asynchronous events. librdmacm gives the whole process one context per device, and so one stream for all
 * its ports. Whoever reads an event passes it to every {@link DisniDevice} on that context.
 */
final class AsyncEvents {
    static final int CQ_ERROR = 0;
    static final int QP_FATAL = 1;
    static final int QP_REQUEST_ERROR = 2;
    static final int QP_ACCESS_ERROR = 3;
    static final int COMMUNICATION_ESTABLISHED = 4;
    static final int DEVICE_FATAL = 8;
    static final int PORT_ACTIVE = 9;
    static final int PORT_ERROR = 10;
    static final int GID_CHANGE = 18;

    private static final int EVENTS_PER_PASS = 64;
    private static final List<DisniDevice> SUBSCRIBERS = new CopyOnWriteArrayList<>();

    private AsyncEvents() {}

    /** Passes on later events. Those that have piled up unread are stale, and go only to earlier subscribers. */
    static void subscribe(DisniDevice device) {
        boolean more = true;
        while (more) {
            more = read(device.verbs);
        }
        SUBSCRIBERS.add(device);
    }

    static void unsubscribe(DisniDevice device) {
        SUBSCRIBERS.remove(device);
    }

    /** Passes on some pending events, and returns whether more may wait. The lock keeps "down" and "up" in order. */
    static synchronized boolean read(long verbs) {
        long[] fields = new long[2];
        for (int i = 0; i < EVENTS_PER_PASS; i++) {
            if (!Natives.nextAsyncEvent(verbs, fields)) {
                return false;
            }
            for (DisniDevice subscriber : SUBSCRIBERS) {
                if (subscriber.verbs == verbs) {
                    subscriber.onEvent((int) fields[0], fields[1]);
                }
            }
        }
        return true;
    }
}
