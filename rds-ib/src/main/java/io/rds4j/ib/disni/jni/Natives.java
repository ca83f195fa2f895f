package io.rds4j.ib.disni.jni;

import com.ibm.disni.verbs.impl.NatObject;
import java.nio.ByteBuffer;

/** What libdisni adds to DiSNI's own methods. Each {@code long} is the address of a live native object. */
public final class Natives {
    // The bits that await returns.
    public static final int CM_READY = 1;
    public static final int COMPLETION_READY = 2;
    public static final int ASYNC_READY = 4;
    public static final int DEVICE_GONE = 8;

    /** For {@link #await}: leave the waker alone. */
    public static final int NO_WAKER = -1;

    private Natives() {}

    /** Returns the native address of one of DiSNI's objects. */
    public static long handle(Object object) {
        return ((NatObject) object).getObjId();
    }

    /** Binds an id to an address of 4 or 16 bytes, and returns the port. */
    public static native int bind(long id, byte[] ip, int scope, int port) throws NativeException;

    public static native void setTypeOfService(long id, int typeOfService) throws NativeException;

    /** Has an id's queue pair wait 4.096 µs times 2 to this power for an acknowledgement. */
    public static native void setAckTimeout(long id, int code) throws NativeException;

    public static native void resolveAddress(
            long id, byte[] localIp, byte[] remoteIp, int scope, int port, int timeoutMillis) throws NativeException;

    public static native byte[] remoteAddress(long id);

    public static native void connect(
            long id, int retries, int rnrRetries, int readsIn, int readsOut, byte[] privateData) throws NativeException;

    public static native void accept(
            long id, int retries, int rnrRetries, int readsIn, int readsOut, byte[] privateData) throws NativeException;

    public static native void reject(long id, byte[] privateData) throws NativeException;

    /** Tells the connection manager that data came before the handshake's last message. */
    public static native void notifyEstablished(long id);

    /** Returns whether the device took it, and reports it back. */
    public static native boolean setRnrTimer(long queuePair, int code);

    /** Returns the name of a bound id's device. */
    public static native String deviceName(long id);

    /** Returns the {@code ibv_transport_type} of a bound id's device. */
    public static native int transportType(long id);

    /** Makes a reliable-connected queue pair on a bound id's device, and destroys it. */
    public static native void tryQueuePair(long id, int depth) throws NativeException;

    public static native int portNumber(long id);

    /** Returns the firmware version of a bound id's device, and stores the values that {@link BoundCmId} reads. */
    public static native String queryDevice(long id, long[] values) throws NativeException;

    /** Stores the five values that {@link BoundCmId} reads. */
    public static native void queryPort(long id, long[] values) throws NativeException;

    /** Stores 16 bytes, or returns false if that entry of the port's table is empty. */
    public static native boolean queryGid(long id, int index, byte[] gid);

    public static native int pageBytes();

    public static native long virtualAddress(ByteBuffer memory);

    /**
     * Registers a whole direct buffer.
     *
     * @param address what the device is to call its first byte
     * @param keys gets its local key and its remote key
     */
    public static native long register(
            long domain, ByteBuffer memory, long address, int rights, boolean relaxed, long[] keys)
            throws NativeException;

    public static native int deregister(long region);

    /** Posts requests as {@link DisniWorkQueues} lays them out. The last three arguments are 0 on a connection. */
    public static native void post(
            long queuePair, long[] requests, int count, long route, int remoteQueuePair, int queueKey)
            throws NativeException;

    /** Makes an unreliable-datagram queue pair that is ready to send. */
    public static native long createDatagramQueuePair(
            long domain, long completions, int sendDepth, int receiveDepth, int port, int queueKey)
            throws NativeException;

    public static native int queuePairNumber(long queuePair);

    public static native int destroyQueuePair(long queuePair);

    /** Waits for the kernel to find the path to a peer, and makes an address handle from it. */
    public static native long createRoute(long domain, byte[] localIp, byte[] remoteIp, int scope, int timeoutMillis)
            throws NativeException;

    public static native int destroyRoute(long route);

    /** Closes the process's context on each device that is gone and has no id. Soft-RoCE's removal waits for that. */
    public static native void releaseRemovedDevices();

    public static native String describeError(int errno);

    /** Makes {@link #nextCmEvent} and {@link #nextCompletionEvent} return at once. */
    public static native void unblockChannels(long cmChannel, long completionChannel) throws NativeException;

    /** Makes {@link #nextAsyncEvent} return at once. */
    public static native void unblockDevice(long context) throws NativeException;

    public static native int openWaker() throws NativeException;

    public static native void wake(int waker);

    public static native void closeWaker(int waker);

    /**
     * Waits for an event or a wake-up, which it consumes, and returns the sources that are ready. A context of 0 leaves
     * out the two that belong to the device.
     */
    public static native int await(long cmChannel, long completionChannel, long context, int waker, int timeoutMillis);

    /**
     * Takes and acknowledges an event, if there is one.
     *
     * @param fields gets the type, the status, the id, the listening id, the length of the private data, and
     *     the READs that a request asks this side to serve and lets it issue
     * @param privateData has room for 255 bytes
     */
    public static native boolean nextCmEvent(long channel, long[] fields, byte[] privateData);

    public static native void tagCompletionQueue(long queue, int tag);

    /** Takes and acknowledges an event and returns its queue's tag, or returns -1. */
    public static native int nextCompletionEvent(long channel);

    /**
     * Takes and acknowledges an event, if there is one.
     *
     * @param fields gets the type, and the number of the queue pair or port or the address of the completion queue
     */
    public static native boolean nextAsyncEvent(long context, long[] fields);
}
