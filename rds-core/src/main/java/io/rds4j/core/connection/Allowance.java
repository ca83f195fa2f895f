package io.rds4j.core.connection;

/** The heap that peers can make a node's tables take, beyond the little that each may have. Under the protocol lock. */
final class Allowance {
    private long free;

    Allowance(long bytes) {
        free = bytes;
    }

    boolean tryTake(long bytes) {
        boolean fits = bytes <= free;
        free -= fits ? bytes : 0;
        return fits;
    }

    void giveBack(long bytes) {
        free += bytes;
    }
}
