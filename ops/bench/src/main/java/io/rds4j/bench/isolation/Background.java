package io.rds4j.bench.isolation;

import io.rds4j.RdsClosedException;
import java.io.IOException;
import java.net.SocketException;

/** Work for a thread of its own, which ends when its socket is closed. */
interface Background extends Runnable {
    void work() throws IOException, InterruptedException;

    @Override
    default void run() {
        try {
            work();
        } catch (RdsClosedException | SocketException closed) {
            // This is how a turn ends.
        } catch (IOException | InterruptedException failure) {
            throw new IllegalStateException(failure);
        }
    }

    static Thread start(Background work) {
        Thread thread = new Thread(work, "bench-isolation");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
