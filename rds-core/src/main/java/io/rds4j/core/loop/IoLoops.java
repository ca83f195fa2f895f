package io.rds4j.core.loop;

import io.rds4j.core.concurrent.SpinPolicy;
import io.rds4j.spi.NodeSettings;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A node's loops: the control loop, and the I/O loops that own the lanes which have a link. */
public final class IoLoops {
    /** Nobody has measured more, and one adapter is full long before. */
    private static final int MOST_BY_DEFAULT = 16;

    final LongSupplier clock;
    final long napNanos;

    /** The parked callers that wait for traffic from more than one loop. */
    final AtomicInteger parkedCallers = new AtomicInteger();

    private final Supplier<LoopMemory> caches;
    private final boolean busyPoll;
    private final IoLoop control;
    private final IoLoop first;
    private final LoadBalancer balancer;
    private final AtomicBoolean stepFailed = new AtomicBoolean();

    /** It grows under the control lock, and never shrinks. */
    private volatile List<IoLoop> io;

    /** Null while no thread is to run. */
    private volatile @Nullable String nodeName;

    private volatile Runnable onHeapFull = () -> {};

    /**
     * Makes the control loop and one I/O loop, with no thread yet.
     *
     * @param count how many I/O loops the lanes are spread over, or {@link NodeSettings#DEFAULT_IO_THREADS}
     * @param busyPoll whether I/O loops and waiting platform threads spin instead of ever blocking
     */
    public IoLoops(LongSupplier clock, Supplier<LoopMemory> caches, int count, boolean busyPoll) {
        this(clock, caches, count, busyPoll, Runtime.getRuntime().availableProcessors(), PollerThread.NAP_NANOS);
    }

    /** As above, given the number of processors and how long a loop's thread naps while callers poll. */
    IoLoops(
            LongSupplier clock,
            Supplier<LoopMemory> caches,
            int count,
            boolean busyPoll,
            int processors,
            long napNanos) {
        this.clock = clock;
        this.caches = caches;
        this.busyPoll = busyPoll;
        this.napNanos = napNanos;
        control = new IoLoop(this, "control", caches.get(), false);
        first = new IoLoop(this, "io-0", caches.get(), busyPoll);
        io = List.of(first);
        balancer = count == NodeSettings.DEFAULT_IO_THREADS
                ? new LoadBalancer(this, 1, Math.min(MOST_BY_DEFAULT, processors))
                : new LoadBalancer(this, count, count);
    }

    public IoLoop control() {
        return control;
    }

    /** Returns the I/O loop that every node has. */
    public IoLoop first() {
        return first;
    }

    /** Returns the I/O loops that there are now. */
    public List<IoLoop> io() {
        return io;
    }

    /** Returns the control loop, and then the I/O loops. */
    public List<IoLoop> all() {
        return Stream.concat(Stream.of(control), io.stream()).toList();
    }

    public LoadBalancer balancer() {
        return balancer;
    }

    /** Returns a policy for one kind of a caller's waits. */
    public SpinPolicy newSpinPolicy() {
        return new SpinPolicy(busyPoll);
    }

    /** Gives each loop its threads, from now on. */
    public void startThreads(String node) {
        control.lock().run(() -> {
            nodeName = node;
            all().forEach(IoLoop::start);
        });
    }

    /** Ends the threads. No thread polls once it returns. Call it with no loop's lock. */
    public void stop() {
        control.stop(); // First, since it adds loops.
        io.forEach(IoLoop::stop);
    }

    /** Frees the pollers, after {@link #stop}. */
    public void close() {
        all().forEach(IoLoop::closePollers);
    }

    /** Sets what runs, under any lock, when the node has met a full heap. It should only queue work. */
    public void whenHeapFull(Runnable action) {
        onHeapFull = action;
    }

    /** Says that something was refused or put off because the heap is full. */
    public void onHeapFull() {
        onHeapFull.run();
    }

    /** Says that a step of the protocol ran out of heap halfway. */
    public void onStepFailed() {
        stepFailed.set(true);
        onHeapFull();
    }

    /** Returns, once, whether a step has run out of heap. */
    public boolean takeStepFailed() {
        return stepFailed.getAndSet(false);
    }

    /** Adds an I/O loop. Call it on the control thread. It throws {@link OutOfMemoryError} if the system gives no thread. */
    IoLoop add() {
        IoLoop loop = new IoLoop(this, "io-" + io.size(), caches.get(), busyPoll);
        List<IoLoop> more = Stream.concat(io.stream(), Stream.of(loop)).toList();
        if (nodeName != null) {
            loop.start();
        }
        io = more;
        return loop;
    }

    String threadName(String role) {
        return "rds4j-" + role + " " + nodeName;
    }

    void onOverload() {
        balancer.requestReview();
    }
}
