package io.rds4j.ib.verbs;

import java.io.IOException;

/** A reliable-connected queue pair. Its {@link Endpoint} owns it. Posting allocates nothing in the steady state. */
public interface QueuePair {
    /**
     * Posts the requests in order. The list may be reused at once, and their memory when they complete. One thread posts
     * sends at a time, and may overlap any call but the endpoint's close.
     */
    void post(SendList requests) throws IOException;

    /** Prepares {@code count} receives into buffers that lie {@code stride} bytes apart. All complete with one id. */
    Receives prepareReceives(long id, MemoryRegion region, int offset, int length, int stride, int count)
            throws IOException;

    /** Sets about how long the peer waits before it repeats a SEND that found no receive. It needs a connection. */
    void setRnrDelay(int micros) throws IOException;

    /** A fixed chain of receives that can be posted again once all have completed. */
    interface Receives extends AutoCloseable {
        void post() throws IOException;

        /** Frees the chain. Receives already posted stay posted. */
        @Override
        void close();
    }
}
