package io.rds4j.core.socket;

import io.rds4j.RdsClosedException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.core.concurrent.BitFlags;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.LinkedQueue;
import io.rds4j.core.loop.LoopAffinity;
import io.rds4j.core.peer.Context;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A selector. Sockets put their watch in a queue when something changes, so a select looks only at those. */
final class CoreSelector implements RdsSelector {
    private static final int CLOSED = 0;
    private static final int SELECTING = 1;
    private static final int WOKEN = 2;
    private static final Set<Interest> READABLE = Set.of(Interest.READ);
    private static final Set<Interest> WRITABLE = Set.of(Interest.WRITE);
    private static final Set<Interest> BOTH = Set.of(Interest.READ, Interest.WRITE);

    private final BitFlags flags = new BitFlags();
    private final Map<RdsSocket, Watch> watches = new ConcurrentHashMap<>();

    /** Holds each watch at most once. */
    private final LinkedQueue<Watch> candidates = new LinkedQueue<>();

    private final AtomicInteger candidateCount = new AtomicInteger();

    private final BooleanSupplier hasNews = this::hasNews;
    private final Context context;
    private final LoopAffinity affinity;
    private final Waiter waiter;
    private final Consumer<CoreSelector> onClose;

    CoreSelector(Context context, Consumer<CoreSelector> onClose) {
        this.context = context;
        this.onClose = onClose;
        affinity = new LoopAffinity(context.loops());
        waiter = new Waiter(context.loops(), affinity);
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Each node has a context of its own.
    public void register(RdsSocket socket, Interest... interests) throws RdsClosedException {
        if (!(socket instanceof CoreSocket ours) || ours.ports.context != context) {
            throw new IllegalArgumentException(socket + " belongs to another node");
        }
        List<Interest> wanted = List.of(interests);
        Watch watch = watches.computeIfAbsent(socket, key -> {
            Watch added = new Watch(ours);
            ours.addWatch(added);
            return added;
        });
        // After the watch is in place, so that either this or a racing close removes it.
        if (flags.test(CLOSED) || !ours.isOpen()) {
            watch.cancel();
            checkOpen();
            ours.checkOpen();
        }
        watch.reads = wanted.contains(Interest.READ);
        watch.writes = wanted.contains(Interest.WRITE);
        watch.signal();
    }

    @Override
    public void unregister(RdsSocket socket) {
        Watch watch = watches.get(socket);
        if (watch != null) {
            watch.cancel();
        }
    }

    @Override
    public int select(Duration timeout, Handler handler) throws IOException {
        if (flags.testAndSet(SELECTING)) {
            throw new IllegalStateException("another select is in progress");
        }
        try {
            long nanos = Deadlines.nanos(timeout);
            long deadline = Deadlines.after(nanos);
            for (boolean first = true; ; first = false) {
                checkOpen();
                int handled = handleCandidates(handler);
                if (flags.testAndClear(WOKEN) || handled > 0) {
                    return handled;
                }
                if (nanos == 0 ? !first || !waiter.poll() : !waiter.await(hasNews, deadline)) {
                    return 0;
                }
            }
        } finally {
            flags.clear(SELECTING);
        }
    }

    @Override
    public void wakeup() {
        flags.set(WOKEN);
        waiter.queue.wakeAll();
    }

    @Override
    public void close() {
        flags.set(CLOSED);
        watches.values().forEach(Watch::cancel);
        waiter.queue.wakeAll();
        onClose.accept(this);
    }

    private int handleCandidates(Handler handler) throws IOException {
        int handled = 0;
        for (int left = candidateCount.get(); left > 0; left--) {
            Watch watch = Objects.requireNonNull(candidates.poll());
            candidateCount.decrementAndGet();
            watch.queued.set(false);
            Set<Interest> ready = watch.ready();
            if (ready != null) {
                watch.signal(); // Level-triggered: the next select looks at it again.
                handled++;
                if (ready.contains(Interest.READ)) {
                    affinity.note(watch.socket.receiver.inbox.affinity().loop());
                }
                if (ready.contains(Interest.WRITE)) {
                    watch.socket.sender.readiness.onReported();
                }
                handler.onReady(watch.socket, ready);
            } else {
                watch.onIdle();
            }
        }
        return handled;
    }

    private boolean hasNews() {
        return candidateCount.get() > 0 || flags.test(WOKEN) || flags.test(CLOSED);
    }

    private void checkOpen() throws RdsClosedException {
        if (flags.test(CLOSED)) {
            throw new RdsClosedException("the selector is closed");
        }
    }

    /** One socket on this selector. */
    final class Watch extends LinkedQueue.Node<Watch> {
        private final CoreSocket socket;
        private final AtomicBoolean queued = new AtomicBoolean();
        private volatile boolean reads;
        private volatile boolean writes;

        private Watch(CoreSocket socket) {
            this.socket = socket;
        }

        void signal() {
            if (!queued.get() && !queued.getAndSet(true)) {
                candidates.add(this);
                candidateCount.incrementAndGet();
                waiter.queue.wakeAll();
            }
        }

        /** Tells the socket that a select has found nothing to read. */
        private void onIdle() {
            if (reads) {
                socket.receiver.inbox.room.onReaderIdle();
            }
        }

        void cancel() {
            reads = writes = false;
            watches.remove(socket, this);
            socket.removeWatch(this);
        }

        private @Nullable Set<Interest> ready() {
            boolean readable = reads && socket.receiver.isReadable();
            boolean writable = writes && socket.isOpen() && socket.sender.readiness.isReady();
            if (socket.isClosed() || !(readable || writable)) {
                return null;
            }
            return readable && writable ? BOTH : readable ? READABLE : WRITABLE;
        }
    }
}
