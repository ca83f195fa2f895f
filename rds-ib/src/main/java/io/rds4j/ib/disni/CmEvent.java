package io.rds4j.ib.disni;

import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.RejectedException;
import java.io.IOException;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The RDMA-CM event that was read last. DiSNI's own has no status or private data. */
final class CmEvent {
    static final int ADDRESS_RESOLVED = 0;
    static final int ADDRESS_ERROR = 1;
    static final int ROUTE_RESOLVED = 2;
    static final int ROUTE_ERROR = 3;
    static final int CONNECT_REQUEST = 4;
    static final int CONNECT_ERROR = 6;
    static final int UNREACHABLE = 7;
    static final int REJECTED = 8;
    static final int ESTABLISHED = 9;
    static final int DISCONNECTED = 10;
    static final int DEVICE_REMOVAL = 11;
    static final int ADDRESS_CHANGE = 14;

    private final long[] fields = new long[7];
    private final byte[] privateData = new byte[255];

    /** Takes the channel's next event, and returns whether there was one. */
    boolean read(long channel) {
        return Natives.nextCmEvent(channel, fields, privateData);
    }

    /** Returns how an event ends an attempt, or null if it is no error that we know. The dial's deadline covers those. */
    static @Nullable IOException failure(int type, int status, byte[] privateData) {
        return switch (type) {
            case ADDRESS_ERROR, ROUTE_ERROR -> new IOException("there is no RDMA route to the peer" + why(status));
            case UNREACHABLE -> new IOException("the peer does not answer over RDMA" + why(status));
            case CONNECT_ERROR -> new IOException("the RDMA handshake failed" + why(status));
            case REJECTED -> new RejectedException(status, privateData);
            default -> null;
        };
    }

    private static String why(int status) {
        return status < 0 ? ": " + Natives.describeError(-status) : "";
    }

    int type() {
        return (int) fields[0];
    }

    /** Returns a negative errno, or the reason of a reject. */
    int status() {
        return (int) fields[1];
    }

    long id() {
        return fields[2];
    }

    long listeningId() {
        return fields[3];
    }

    /** Returns how many READs and atomics at once a request asks this side to serve. */
    int readsIn() {
        return (int) fields[5];
    }

    /** Returns how many it lets this side issue. */
    int readsOut() {
        return (int) fields[6];
    }

    byte[] privateData() {
        return Arrays.copyOf(privateData, (int) fields[4]);
    }
}
