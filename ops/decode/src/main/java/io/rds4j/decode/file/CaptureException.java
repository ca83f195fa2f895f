package io.rds4j.decode.file;

import java.io.IOException;

/** A file is not a capture, or is damaged so that the next packet cannot be found. */
public final class CaptureException extends IOException {
    private static final long serialVersionUID = 1L;

    CaptureException(String problem) {
        super(problem);
    }
}
