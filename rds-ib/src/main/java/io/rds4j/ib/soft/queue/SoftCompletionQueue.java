package io.rds4j.ib.soft.queue;

import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.EngineContext;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.CompletionQueue;
import java.io.IOException;

/** A ring of completions. Polling an empty one runs the device. */
public final class SoftCompletionQueue implements CompletionQueue {
    /** In place of an immediate value. */
    static final long NO_IMMEDIATE = -1;

    // An entry is four longs.
    private static final int ID = 0;
    private static final int STATUS_AND_BYTES = 1;
    private static final int IMMEDIATE = 2;
    private static final int SOURCE = 3;
    private static final int WIDTH = 4;

    public final EngineContext context;

    private final DeviceEngine engine;
    private final int capacity;
    private final long[] ring;
    private final long[] batch = new long[BATCH * WIDTH];
    private final Runnable event;
    private int first;
    private int size;
    private boolean armed;
    private boolean overrun;
    private boolean closed;

    public SoftCompletionQueue(EngineContext context, int capacity, Runnable onReady) {
        this.context = context;
        this.capacity = capacity;
        engine = context.engine;
        ring = new long[capacity * WIDTH];
        event = () -> {
            if (!closed) {
                onReady.run();
            }
        };
    }

    void add(long id, int status) {
        add(id, status, 0, NO_IMMEDIATE, 0);
    }

    void add(long id, int status, int bytes, long immediate, int sourceQp) {
        if (size < capacity && !overrun) {
            int at = (first + size++) % capacity * WIDTH;
            ring[at + ID] = id;
            ring[at + STATUS_AND_BYTES] = (long) status << Integer.SIZE | bytes;
            ring[at + IMMEDIATE] = immediate;
            ring[at + SOURCE] = sourceQp;
        } else if (!overrun) {
            overrun = true;
            engine.events.accept(
                    new AsyncEvent(AsyncEvent.Type.COMPLETION_QUEUE_ERROR, context, this, overrunMessage()));
        }
        if (armed) {
            armed = false;
            context.raiseCompletion(event);
        }
    }

    boolean isEmpty() {
        return size == 0;
    }

    boolean isOverrun() {
        return overrun;
    }

    private String overrunMessage() {
        return "a completion queue of " + capacity + " entries overran";
    }

    @Override
    public int poll() throws IOException {
        synchronized (engine) {
            if (size == 0) {
                if (overrun) {
                    throw new IOException(overrunMessage());
                }
                engine.run();
            }
            int count = Math.min(size, BATCH);
            for (int i = 0; i < count; i++) {
                System.arraycopy(ring, first * WIDTH, batch, i * WIDTH, WIDTH);
                first = (first + 1) % capacity;
            }
            size -= count;
            return count;
        }
    }

    @Override
    public long id(int index) {
        return batch[index * WIDTH + ID];
    }

    @Override
    public int status(int index) {
        return (int) (batch[index * WIDTH + STATUS_AND_BYTES] >> Integer.SIZE);
    }

    @Override
    public int bytes(int index) {
        return (int) batch[index * WIDTH + STATUS_AND_BYTES];
    }

    @Override
    public boolean hasImmediate(int index) {
        return batch[index * WIDTH + IMMEDIATE] != NO_IMMEDIATE;
    }

    @Override
    public int immediate(int index) {
        return (int) batch[index * WIDTH + IMMEDIATE];
    }

    @Override
    public int sourceQueuePair(int index) {
        return (int) batch[index * WIDTH + SOURCE];
    }

    @Override
    public void arm() {
        synchronized (engine) {
            armed = true;
        }
    }

    @Override
    public void close() {
        closed = true;
        context.objects.remove(this);
    }
}
