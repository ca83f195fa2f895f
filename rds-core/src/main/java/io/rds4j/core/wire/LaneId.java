package io.rds4j.core.wire;

import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;

/** Names one of the ordered streams between two nodes. Each has its own link and its own sequences. */
public record LaneId(int typeOfService, int path) {
    public static final LaneId FIRST = new LaneId(0, 0);

    /** Reads what {@link #toField} wrote. */
    public static LaneId fromField(long field) {
        return new LaneId((int) (field >> Byte.SIZE) & 0xFF, (int) field & 0xFF);
    }

    public long toField() {
        return (long) typeOfService << Byte.SIZE | path;
    }

    /** Returns whether the path is one that this version has. */
    public boolean exists() {
        return path < RdsSocket.MAX_PATHS;
    }

    /** Maps this lane to a kernel's: we use only path 0, and a kernel has no types of service on TCP. */
    public LaneId towardsKernel(TransportKind kind) {
        return kind == TransportKind.TCP ? FIRST : new LaneId(typeOfService, 0);
    }
}
