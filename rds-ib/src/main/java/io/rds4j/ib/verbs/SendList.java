package io.rds4j.ib.verbs;

/** A reusable chain of work requests for a send queue. Not thread-safe. */
public final class SendList {
    public static final int CAPACITY = 16;

    /** The request gets a completion even if it succeeds, which stands for all earlier ones too. */
    public static final int SIGNALLED = 2;

    /** The request wakes a receiver that waits only for solicited completions. */
    public static final int SOLICITED = 4;

    private final long[] ids = new long[CAPACITY];
    private final MemoryRegion[] regions = new MemoryRegion[CAPACITY];
    private final int[] offsets = new int[CAPACITY];
    private final int[] lengths = new int[CAPACITY];
    private final int[] flags = new int[CAPACITY];
    private int size;

    /** Appends a SEND. */
    public void addSend(long id, MemoryRegion region, int offset, int length, int sendFlags) {
        ids[size] = id;
        regions[size] = region;
        offsets[size] = offset;
        lengths[size] = length;
        flags[size++] = sendFlags;
    }

    /** Adds flags to the last request. */
    public void flagLast(int sendFlags) {
        flags[size - 1] |= sendFlags;
    }

    public void clear() {
        size = 0;
    }

    public int size() {
        return size;
    }

    public long id(int index) {
        return ids[index];
    }

    public MemoryRegion region(int index) {
        return regions[index];
    }

    public int offset(int index) {
        return offsets[index];
    }

    public int length(int index) {
        return lengths[index];
    }

    public int flags(int index) {
        return flags[index];
    }
}
