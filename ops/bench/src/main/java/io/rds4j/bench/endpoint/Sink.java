package io.rds4j.bench.endpoint;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Takes what arrives, on whichever thread the contender reads with. One thread calls it at a time. */
public interface Sink {
    /** Returns an empty heap buffer that any message fits. */
    ByteBuffer emptyBuffer();

    /**
     * Checks a message, which lies before the buffer's position, and answers it if it asks for that.
     *
     * @return whether it ends the run
     */
    boolean take(ByteBuffer message, Endpoint via) throws IOException;
}
