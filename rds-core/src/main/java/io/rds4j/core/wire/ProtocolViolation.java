package io.rds4j.core.wire;

import java.io.IOException;

/** A peer broke a rule, which the message names. It ends that link and nothing else. */
public final class ProtocolViolation extends IOException {
    private static final long serialVersionUID = 1L;

    public ProtocolViolation(String rule) {
        super(rule);
    }
}
