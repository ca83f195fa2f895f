package io.rds4j.ib.soft.queue;

import io.rds4j.ib.verbs.CompletionStatus;

/** The first byte of an AETH: three bits for the kind of answer, and five for a code. */
public final class Syndrome {
    public static final int ACK = 0x00;
    public static final int NOT_READY = 0x20;
    static final int NAK = 0x60;

    public static final int SEQUENCE_ERROR = 0x60;
    public static final int INVALID_REQUEST = 0x61;
    public static final int ACCESS_ERROR = 0x62;
    public static final int OPERATIONAL_ERROR = 0x63;

    /** An ack that gives no credit count. */
    public static final int UNLIMITED = 0x1F;

    private Syndrome() {}

    public static int kind(int syndrome) {
        return syndrome & 0x60;
    }

    static int code(int syndrome) {
        return syndrome & 0x1F;
    }

    /** Returns the count that an ack's code stands for: 0, 1, 2, 3, 4, 6, 8, 12 and so on. */
    static int credits(int code) {
        return code < 2 ? code : (2 + code % 2) << (code / 2 - 1);
    }

    /** Returns the ack for the largest count that is at most this one, which must be from 2 to 32,768. */
    static int ackWith(int credits) {
        int log = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(credits);
        return 2 * log + (credits >> (log - 1) & 1);
    }

    /** Returns how a request ends that got this fatal NAK. */
    static int status(int syndrome) {
        return switch (syndrome) {
            case INVALID_REQUEST -> CompletionStatus.REMOTE_INVALID_REQUEST;
            case ACCESS_ERROR -> CompletionStatus.REMOTE_ACCESS_ERROR;
            default -> CompletionStatus.REMOTE_OPERATION_ERROR;
        };
    }
}
