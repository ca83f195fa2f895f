package io.rds4j.ib.disni;

import java.util.concurrent.Callable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Frees native objects. A failure is logged, since the caller can only go on to the next. */
final class Cleanup {
    private static final Logger LOG = LoggerFactory.getLogger(Cleanup.class);

    private Cleanup() {}

    /** Runs a call that returns 0 for success. */
    static void free(String what, Callable<Integer> call) {
        try {
            int result = call.call();
            if (result != 0) {
                LOG.warn("Could not free {}: error {}", what, result);
            }
        } catch (Exception failure) {
            LOG.warn("Could not free {}: {}", what, failure.getMessage());
        }
    }
}
