package io.rds4j.testkit.net;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.Poller;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;

/** Stands in for one loop's selector. */
final class MemoryPoller implements Poller {
    final IoLoop loop;
    final List<MemoryStream> streams = new CopyOnWriteArrayList<>();

    private final StreamNetwork network;
    private final AtomicBoolean woken = new AtomicBoolean();
    private final WaitQueue sleeper = new WaitQueue();

    private MemoryPoller(IoLoop loop, StreamNetwork network) {
        this.loop = loop;
        this.network = network;
    }

    /** Returns a loop's poller, which it makes at the first use. Call it under the control lock. */
    static MemoryPoller of(IoLoop loop, StreamNetwork network) {
        MemoryPoller poller = loop.findPoller(MemoryPoller.class);
        if (poller == null) {
            poller = new MemoryPoller(loop, network);
            loop.addPoller(poller);
        }
        return poller;
    }

    @Override
    public boolean poll() {
        boolean worked = false;
        for (MemoryStream stream : streams) {
            worked |= stream.poll();
        }
        if (worked) {
            woken.set(true); // There may be more, and nothing else would say so.
        }
        return worked;
    }

    @Override
    public void await(long nanos) {
        long wait = network.lock.get(() ->
                streams.stream().mapToLong(MemoryStream::nanosUntilReadable).reduce(nanos, Math::min));
        sleeper.awaitUninterruptibly(() -> woken.getAndSet(false), Deadlines.after(Math.max(0, wait)));
    }

    @Override
    public void wakeup() {
        woken.set(true);
        sleeper.wakeAll();
    }
}
