package io.rds4j.core.transport.tcp;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.Poller;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A loop's selector, which serves the TCP sockets of all the node's addresses. */
final class SelectorPoller implements Poller {
    /** With 256 KiB a read, this keeps a poll, and so a hold of the loop's lock, to about a millisecond. */
    private static final int KEYS_PER_POLL = 8;

    /** What is attached to each key. It is called under the loop's lock. */
    interface Handler {
        void onReady(int operations);
    }

    private final Selector selector;

    /** The keys that the last select found. There is no new select until all are handled. */
    private final List<SelectionKey> ready = new ArrayList<>();

    private final Consumer<SelectionKey> collect = ready::add;

    /** Records a wake-up for the next await, since a poll consumes the selector's own. */
    private final AtomicBoolean woken = new AtomicBoolean();

    private int handled;
    private @Nullable SelectionKey lastRead;

    /** Whether the last two reads were on the same key. */
    private boolean repeated;

    private SelectorPoller(Selector selector) {
        this.selector = selector;
    }

    /** Returns a loop's selector, which it opens at the first use. Call it under the control lock. */
    static Selector selectorOf(IoLoop loop) throws IOException {
        SelectorPoller poller = loop.findPoller(SelectorPoller.class);
        if (poller == null) {
            poller = new SelectorPoller(Selector.open());
            try {
                loop.addPoller(poller);
            } catch (OutOfMemoryError noThread) {
                poller.close();
                throw new IOException("cannot start a thread for TCP", noThread);
            }
        }
        return poller.selector;
    }

    @Override
    public boolean poll() {
        if (isDrained()) {
            try {
                selector.selectNow(collect);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        }
        int end = Math.min(ready.size(), handled + KEYS_PER_POLL);
        boolean any = handled < end;
        while (handled < end) {
            handle(ready.get(handled++));
        }
        return any;
    }

    /** Reads the likeliest socket directly, which saves a select if it has data. */
    @Override
    public boolean pollLikely() {
        SelectionKey likely = lastRead;
        boolean guess = likely != null
                && repeated
                && isDrained()
                && likely.isValid()
                && (likely.interestOps() & SelectionKey.OP_READ) != 0;
        return guess ? ((SocketStream) Objects.requireNonNull(likely).attachment()).readUnannounced() : poll();
    }

    @Override
    public void await(long nanos) {
        try {
            if (!woken.getAndSet(false) && isDrained()) {
                selector.select(collect, nanos > Deadlines.FOREVER / 2 ? 0 : Deadlines.millisRoundedUp(nanos));
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void wakeup() {
        woken.set(true);
        selector.wakeup();
    }

    @Override
    public void close() {
        TcpTransport.closeQuietly(selector);
    }

    private boolean isDrained() {
        if (handled > 0 && handled == ready.size()) {
            ready.clear();
            handled = 0;
        }
        return ready.isEmpty();
    }

    private void handle(SelectionKey key) {
        // Its socket may have been closed, paused or moved to another loop since the select.
        int operations = key.isValid() ? key.readyOps() & key.interestOps() : 0;
        if ((operations & SelectionKey.OP_READ) != 0) {
            repeated = key.equals(lastRead);
            lastRead = key;
        }
        if (operations != 0) {
            ((Handler) key.attachment()).onReady(operations);
        }
    }
}
