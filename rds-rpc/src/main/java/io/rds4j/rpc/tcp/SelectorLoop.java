package io.rds4j.rpc.tcp;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.core.log.Loggers;
import java.io.IOException;
import java.nio.channels.SelectableChannel;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.slf4j.Logger;

/**
 * The one thread that reads and writes all TCP connections of a client or server. No other touches a channel, since an
 * interrupt would close it. It works under the lock.
 */
final class SelectorLoop {
    private static final Logger LOG = Loggers.of(SelectorLoop.class);

    /** What a channel is registered with. */
    interface Ready {
        void onReady();
    }

    /** It is fair, or a busy loop would keep every other thread out. */
    final ReentrantLock lock = new ReentrantLock(true);

    private final Selector selector = Selector.open();
    private final Thread thread;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private volatile boolean closed;

    SelectorLoop(String threadName) throws IOException {
        thread = Threads.daemon(threadName, this::loop);
    }

    void start() {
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

    private void loop() {
        try (selector) {
            while (!closed) {
                try {
                    pass();
                } catch (RuntimeException | Error failure) {
                    LOG.error("Polling on {} failed", thread.getName(), failure);
                }
            }
            for (SelectionKey key : selector.keys()) {
                key.channel().close();
            }
        } catch (IOException failure) {
            LOG.error("{} has stopped", thread.getName(), failure);
        }
    }

    private void pass() throws IOException {
        selector.select();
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
        } finally {
            selector.selectedKeys().clear();
            lock.unlock();
        }
    }

    /** Closes every channel. Call it without the lock. */
    void close() {
        closed = true;
        selector.wakeup();
        Threads.join(thread, Deadlines.after(TimeUnit.SECONDS.toNanos(5)));
    }
}
