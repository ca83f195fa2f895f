package io.rds4j.ib.verbs;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One entry of a {@link SendList}, which providers only read. Fields that its operation does not use keep old values. */
public class WorkRequest {
    public int operation;
    public long id;
    public int offset;
    public int length;
    public int flags;
    public long remoteAddress;
    public int remoteKey;
    public int immediate;

    /** What an atomic adds or swaps in. */
    public long operand;

    /** What a compare-and-swap compares with. */
    public long expected;

    protected @Nullable MemoryRegion region;

    protected WorkRequest() {}

    public MemoryRegion region() {
        return Objects.requireNonNull(region);
    }

    public boolean has(int flag) {
        return (flags & flag) != 0;
    }

    /** Returns whether it is a READ or an atomic, which no ack can complete. */
    public boolean fetches() {
        return operation >= SendList.READ;
    }

    WorkRequest aim(long address, int key) {
        remoteAddress = address;
        remoteKey = key;
        return this;
    }

    /** Copies a request, for a provider that needs it after its list is reused. */
    public void copyFrom(WorkRequest other) {
        operation = other.operation;
        id = other.id;
        region = other.region;
        offset = other.offset;
        length = other.length;
        flags = other.flags;
        remoteAddress = other.remoteAddress;
        remoteKey = other.remoteKey;
        immediate = other.immediate;
        operand = other.operand;
        expected = other.expected;
    }
}
