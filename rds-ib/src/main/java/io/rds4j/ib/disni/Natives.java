package io.rds4j.ib.disni;

import com.ibm.disni.verbs.impl.NatObject;

/** What libdisni adds to DiSNI's own methods. Each {@code long} is the address of a live native object. */
final class Natives {
    // The bits that await returns.
    static final int CM_READY = 1;
    static final int COMPLETION_READY = 2;
    static final int ASYNC_READY = 4;
    static final int DEVICE_GONE = 8;

    /** For {@link #await}: leave the waker alone. */
    static final int NO_WAKER = -1;

    private Natives() {}

    /** Returns the native address of one of DiSNI's objects. */
    static long handle(Object object) {
        return ((NatObject) object).getObjId();
    }

    /** Binds an id to an address of 4 or 16 bytes, and returns the port. */
    static native int bind(long id, byte[] ip, int scope, int port) throws NativeException;

    static native void resolveAddress(long id, byte[] localIp, byte[] remoteIp, int scope, int port, int timeoutMillis)
            throws NativeException;

    static native byte[] remoteAddress(long id);

    static native void connect(long id, int retries, int rnrRetries, byte[] privateData) throws NativeException;

    static native void accept(long id, int retries, int rnrRetries, byte[] privateData) throws NativeException;

    static native void reject(long id, byte[] privateData) throws NativeException;

    /** Tells the connection manager that data came before the handshake's last message. */
    static native void notifyEstablished(long id);

    static native void setRnrTimer(long queuePair, int code) throws NativeException;

    /** Returns the name of a bound id's device, and stores its port, largest queue depth and most completions. */
    static native String queryDevice(long id, int[] attributes) throws NativeException;

    static native String describeError(int errno);

    /** Makes the three {@code next...Event} methods return at once. */
    static native void unblock(long cmChannel, long completionChannel, long context) throws NativeException;

    static native int openWaker() throws NativeException;

    static native void wake(int waker);

    static native void closeWaker(int waker);

    /**
     * Waits for an event or a wake-up, which it consumes, and returns the sources that are ready. A context of 0 leaves
     * out the two that belong to the device.
     */
    static native int await(long cmChannel, long completionChannel, long context, int waker, int timeoutMillis);

    /**
     * Takes and acknowledges an event, if there is one.
     *
     * @param fields gets the type, the status, the id, the listening id and the length of the private data
     * @param privateData has room for 255 bytes
     */
    static native boolean nextCmEvent(long channel, long[] fields, byte[] privateData);

    static native void tagCompletionQueue(long queue, int tag);

    /** Takes and acknowledges an event and returns its queue's tag, or returns -1. */
    static native int nextCompletionEvent(long channel);

    /** Takes and acknowledges an event, or returns -1. The high half is the type, the low the QP's or port's number. */
    static native long nextAsyncEvent(long context);
}
