package io.rds4j.cli.stress.wire;

import java.io.IOException;

/** Ends a run, or refuses to begin one. The message is the one line that the user sees. */
public sealed class StressException extends IOException {
    private static final long serialVersionUID = 1L;

    /** A message or an RDMA did not get through, which is to be expected once the peer has ended the run. */
    public static final class Loss extends StressException {
        private static final long serialVersionUID = 1L;

        public Loss(String message) {
            super(message);
        }
    }

    public StressException(String message) {
        super(message);
    }

    public StressException(String message, Throwable cause) {
        super(message, cause);
    }
}
