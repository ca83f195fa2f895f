package io.rds4j.rpc.tcp;

import io.rds4j.core.buffer.HeapIo;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.core.concurrent.Heap;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.rpc.support.Locks;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The one thread that reads and writes all TCP connections of a client or server. No other touches a channel, since an
 * interrupt would close it. It works under the lock.
 */
final class SelectorLoop {
    private static final Logger LOG = LoggerFactory.getLogger(SelectorLoop.class);

    /** What a channel is registered with. */
    interface Ready {
        void onReady();
    }

    /** It is fair, or a busy loop would keep every other thread out. */
    final ReentrantLock lock = Locks.create(true);

    private final Selector selector = Selector.open();
    private final Thread thread;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private volatile boolean closed;
    private Runnable onFullHeap = () -> {};

    SelectorLoop(String threadName) throws IOException {
        HeapIo.prepare();
        thread = Threads.looping(threadName, new FaultLog(LOG, System::nanoTime), () -> !selector.isOpen(), this::step);
    }

    /** The action hears that a step was cut short by a full heap, and must allocate nothing. */
    void start(Runnable onFullHeap) {
        this.onFullHeap = onFullHeap;
        thread.start();
    }

    SelectionKey register(SelectableChannel channel, int interests, Ready ready) throws IOException {
        return channel.configureBlocking(false).register(selector, interests, ready);
    }

    /** Has the loop run a task under the lock. Any thread may call it. */
    void execute(Runnable task) {
        tasks.add(task);
        selector.wakeup();
    }

    private void step() {
        try {
            if (closed) {
                for (SelectionKey key : selector.keys()) {
                    key.channel().close();
                }
                selector.close();
            } else {
                pass();
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        } catch (OutOfMemoryError full) {
            onFullHeap.run();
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
