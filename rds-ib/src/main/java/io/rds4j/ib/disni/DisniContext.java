package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvWC;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.support.OpenObjects;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/** One user's share of a kernel device: its objects, and the three sources of its events. */
final class DisniContext implements DeviceContext {
    private static final int COMPLETION_EVENTS_PER_PASS = 64;

    final DisniDevice device;
    private final BoundCmId boundId;
    private final boolean relaxedOrdering;
    private final DisniConnectionManager manager;
    private final IbvCompChannel completionChannel;
    private final WakeupChannel wakeups;
    final OpenObjects objects = new OpenObjects();

    /** The callback of each completion queue, indexed by its tag. */
    private final List<@Nullable Runnable> onReady = new CopyOnWriteArrayList<>();

    // Any context's thread may read an event about this one's objects.
    private final Map<Long, DisniCompletionQueue> completionQueues = new ConcurrentHashMap<>();

    /** The open queue pairs by number. Each adds and removes itself. */
    final Map<Integer, DisniWorkQueues> queuePairs = new ConcurrentHashMap<>();

    /** Endpoints that got data before their handshake ended, which happens once to each at most. */
    private final Queue<DisniEndpoint> overtaken = new ConcurrentLinkedQueue<>();

    /** Takes ownership of the id, unless it fails. */
    DisniContext(DisniDevice device, BoundCmId boundId, boolean relaxedOrdering) throws IOException {
        this.device = device;
        this.boundId = boundId;
        this.relaxedOrdering = relaxedOrdering;
        completionChannel = boundId.verbs().createCompChannel();
        try {
            Natives.unblockChannels(Natives.handle(boundId.channel()), Natives.handle(completionChannel));
            wakeups = new WakeupChannel(Natives.openWaker());
        } catch (NativeException failure) {
            Cleanup.free("a completion channel", completionChannel::destroyCompChannel);
            throw failure;
        }
        manager = new DisniConnectionManager(this, boundId);
    }

    InetAddress address() {
        return boundId.address();
    }

    @Override
    public DeviceAttributes attributes() {
        return device.attributes();
    }

    @Override
    public CmService connectionManager() {
        return manager;
    }

    @Override
    public ProtectionDomain createProtectionDomain() throws IOException {
        checkUsable();
        return objects.add(new DisniDomain(objects, boundId.verbs().allocPd(), relaxedOrdering));
    }

    @Override
    public CompletionQueue createCompletionQueue(int capacity, Runnable callback) throws IOException {
        checkUsable();
        IbvCQ queue;
        try {
            queue = boundId.verbs().createCQ(completionChannel, capacity, 0);
        } catch (NativeException failure) {
            throw LockedMemory.explain(failure, (long) capacity * IbvWC.CSIZE);
        }
        if (!onReady.contains(null)) {
            onReady.add(null);
        }
        int tag = onReady.indexOf(null);
        onReady.set(tag, callback);
        long handle = Natives.handle(queue);
        Natives.tagCompletionQueue(handle, tag);
        DisniCompletionQueue created = new DisniCompletionQueue(queue, closed -> {
            onReady.set(tag, null);
            completionQueues.remove(handle);
            objects.remove(closed);
        });
        completionQueues.put(handle, created);
        return objects.add(created);
    }

    /** Throws if new objects cannot be made. */
    void checkUsable() throws IOException {
        if (!completionChannel.isOpen()) {
            throw new IOException("the device context is closed");
        }
        device.checkPresent();
    }

    @Override
    public boolean dispatch() {
        int ready = await(Natives.NO_WAKER, 0);
        if ((ready & Natives.COMPLETION_READY) != 0) {
            dispatchCompletionEvents();
        }
        if ((ready & Natives.ASYNC_READY) != 0) {
            AsyncEvents.read(device.verbs);
        }
        if ((ready & Natives.CM_READY) != 0) {
            manager.dispatch();
        }
        if ((ready & Natives.DEVICE_GONE) != 0) {
            device.onRemoved();
        }
        boolean worked = ready != 0;
        for (DisniEndpoint endpoint = overtaken.poll(); endpoint != null; endpoint = overtaken.poll()) {
            endpoint.onEarlyData();
            worked = true;
        }
        return worked;
    }

    @Override
    public boolean dispatchCompletions(Runnable onOtherEvents) {
        int ready = await(Natives.NO_WAKER, 0);
        if ((ready & ~Natives.COMPLETION_READY) != 0 || !overtaken.isEmpty()) {
            onOtherEvents.run();
        }
        boolean any = (ready & Natives.COMPLETION_READY) != 0;
        if (any) {
            dispatchCompletionEvents();
        }
        return any;
    }

    private void dispatchCompletionEvents() {
        for (int i = 0; i < COMPLETION_EVENTS_PER_PASS && completionChannel.isOpen(); i++) {
            int tag = Natives.nextCompletionEvent(Natives.handle(completionChannel));
            if (tag < 0) {
                return;
            }
            Runnable callback = onReady.get(tag);
            if (callback != null) {
                callback.run();
            }
        }
    }

    /** Takes one of the kernel's events about an object, which may be another context's. Any thread may call it. */
    void onEvent(int type, long subject) {
        switch (type) {
            case AsyncEvents.CQ_ERROR ->
                report(
                        AsyncEvent.Type.COMPLETION_QUEUE_ERROR,
                        completionQueues.get(subject),
                        "a completion queue overran");
            case AsyncEvents.QP_FATAL -> onQueuePairError(subject, "failed");
            case AsyncEvents.QP_REQUEST_ERROR -> onQueuePairError(subject, "got an invalid request from the peer");
            case AsyncEvents.QP_ACCESS_ERROR -> onQueuePairError(subject, "refused the peer access to memory");
            case AsyncEvents.COMMUNICATION_ESTABLISHED -> {
                if (queuePairs.get((int) subject) instanceof DisniQueuePair queuePair) {
                    overtaken.add(queuePair.endpoint);
                    wakeup();
                }
            }
            default -> {}
        }
    }

    private void onQueuePairError(long number, String what) {
        report(AsyncEvent.Type.QUEUE_PAIR_ERROR, queuePairs.get((int) number), "queue pair " + number + " " + what);
    }

    private void report(AsyncEvent.Type type, @Nullable Object subject, String message) {
        if (subject != null) {
            device.report(new AsyncEvent(type, this, subject, message));
        }
    }

    void onAddressMoved() {
        String message = "the address " + address().getHostAddress() + " has moved to another RDMA port";
        device.report(new AsyncEvent(AsyncEvent.Type.ADDRESS_CHANGED, this, null, message));
    }

    @Override
    public void await(int timeoutMillis) {
        await(wakeups.descriptor, timeoutMillis);
    }

    private int await(int wakerDescriptor, int timeoutMillis) {
        if (!completionChannel.isOpen()) {
            return 0;
        }
        // The descriptors of a device that is gone are ready for ever.
        long verbs = device.isRemoved() ? 0 : device.verbs;
        return Natives.await(
                Natives.handle(boundId.channel()),
                Natives.handle(completionChannel),
                verbs,
                wakerDescriptor,
                timeoutMillis);
    }

    @Override
    public void wakeup() {
        wakeups.wake();
    }

    @Override
    public int openObjects() {
        return objects.size();
    }

    @Override
    public void close() {
        if (completionChannel.isOpen()) {
            device.forget(this);
            objects.closeAll();
            wakeups.close();
            Cleanup.free("a completion channel", completionChannel::destroyCompChannel);
            boundId.close();
        }
    }
}
