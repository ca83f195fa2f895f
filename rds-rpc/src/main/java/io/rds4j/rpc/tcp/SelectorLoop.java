package io.rds4j.rpc.tcp;

import io.rds4j.core.buffer.HeapIo;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Threads;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The thread that selects for all TCP connections of a client or server, and reads them. Its lock guards the connections.
 * Any thread that holds the lock may write: the channels are non-blocking, so an interrupt does not close them.
 */
final class SelectorLoop {
    private static final Logger LOG = LoggerFactory.getLogger(SelectorLoop.class);

    /** What a channel is registered with. */
    interface Ready {
        void onReady();
    }

    /** Fair, because a busy loop would otherwise starve every other thread. */
    final BriefLock lock = BriefLock.fair();

    private final Selector selector = Selector.open();
    private final Thread thread;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private volatile boolean closed;
    private Runnable onFullHeap = () -> {};

    SelectorLoop(String threadName) throws IOException {
        HeapIo.prepare();
        thread = Threads.looping(threadName, new FaultLog(LOG, System::nanoTime), () -> !selector.isOpen(), this::step);
    }

    /** {@code onFullHeap} is called when a full heap has aborted a step. It must not allocate. */
    void start(Runnable onFullHeap) {
        this.onFullHeap = onFullHeap;
        thread.start();
    }

    SelectionKey register(SelectableChannel channel, int interests, Ready ready) throws IOException {
        return channel.configureBlocking(false).register(selector, interests, ready);
    }

    /** Lets a channel close at once, where the JDK would wait for the next select. Only a task may call it. */
    void deregister(SelectionKey key) throws IOException {
        key.cancel();
        selector.selectNow();
    }

    /** Has the loop run a task under the lock. Any thread may call it. */
    void execute(Runnable task) {
        tasks.add(task);
        selector.wakeup();
    }

    /** Runs a task on this thread if the lock is free and no task is queued, which saves waking the loop. Otherwise queues it. */
    void executeNowIfIdle(Runnable task) {
        if (!tasks.isEmpty() || !lock.tryLock()) {
            execute(task);
            return;
        }
        try {
            task.run();
        } catch (OutOfMemoryError full) {
            onFullHeap.run();
        } finally {
            lock.unlock();
        }
    }

    /** Changes what a key selects. A select that is under way does not see that, so another thread must end it. */
    void setInterests(SelectionKey key, int interests) {
        if (key.isValid() && key.interestOps() != interests) {
            key.interestOps(interests);
            if (!thread.equals(Thread.currentThread())) {
                selector.wakeup();
            }
        }
    }

    private void step() {
        try {
            if (closed) {
                closeAll();
            } else {
                pass();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } catch (OutOfMemoryError full) {
            onFullHeap.run();
        }
    }

    private void closeAll() throws IOException {
        lock.lock();
        try {
            for (SelectionKey key : selector.keys()) {
                key.channel().close();
            }
            selector.close();
        } finally {
            lock.unlock();
        }
    }

    private void pass() throws IOException {
        selector.select();
        if (!Heap.hasRoom()) {
            selector.wakeup(); // The next pass must not wait, since tasks may be queued.
            return;
        }
        lock.lock();
        try {
            for (SelectionKey key : selector.selectedKeys()) {
                if (key.isValid()) {
                    ((Ready) key.attachment()).onReady();
                }
            }
            for (Runnable task; (task = tasks.poll()) != null; ) {
                task.run();
            }
        } catch (RuntimeException | Error failure) {
            selector.wakeup();
            throw failure;
        } finally {
            lock.unlock();
            selector.selectedKeys().clear();
        }
    }

    /** Closes every channel. Call it without the lock. */
    void close() {
        closed = true;
        selector.wakeup();
        Threads.join(thread, Deadlines.after(TimeUnit.SECONDS.toNanos(5)));
    }
}
