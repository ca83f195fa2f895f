package io.rds4j.ib.verbs;

import java.io.IOException;

/** A reliable-connected queue pair. Its {@link CmEndpoint} owns it. It serves READs, WRITEs and atomics. */
public interface QueuePair extends WorkQueues {
    /**
     * Posts the requests in order. The list may be reused at once, and their memory when they complete. One thread posts
     * sends at a time, and may overlap any call but the endpoint's close.
     */
    void post(SendList requests) throws IOException;

    /**
     * Sets about how long the peer waits before it repeats a SEND that found no receive. It needs a connection.
     *
     * @return whether the device confirms it. Some ignore it, and some refuse it.
     */
    boolean setRnrDelay(int micros) throws IOException;
}
