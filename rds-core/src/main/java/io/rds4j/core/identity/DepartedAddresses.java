package io.rds4j.core.identity;

import io.rds4j.NodeAddress;

/**
 * Remembers the synthetic addresses of at least the last 65,536 peers that cannot return, in at most 2 MiB. It keeps
 * 64-bit hashes in two open-addressed tables, and drops the older table when the newer is full. Not thread-safe.
 */
public final class DepartedAddresses {
    private static final int GENERATION = 1 << 16;
    private static final long FREE = 0;

    private long[] newer = new long[2];
    private long[] older = new long[1];
    private int count;

    public void add(NodeAddress address) {
        if (count == GENERATION) {
            long[] empty = new long[2];
            older = newer;
            newer = empty;
            count = 0;
        } else if (2 * count == newer.length) {
            long[] larger = new long[2 * newer.length];
            for (long hash : newer) {
                if (hash != FREE) {
                    larger[slot(larger, hash)] = hash;
                }
            }
            newer = larger;
        }
        long hash = hash(address);
        newer[slot(newer, hash)] = hash;
        count++;
    }

    public boolean contains(NodeAddress address) {
        long hash = hash(address);
        return newer[slot(newer, hash)] == hash || older[slot(older, hash)] == hash;
    }

    /** Returns where a hash is, or else where it would go. */
    private static int slot(long[] table, long hash) {
        int mask = table.length - 1;
        int at = (int) (hash >>> 32) & mask;
        while (table[at] != FREE && table[at] != hash) {
            at = (at + 1) & mask;
        }
        return at;
    }

    /** FNV-1a is enough, since a synthetic host is a digest already. */
    private static long hash(NodeAddress address) {
        String host = address.host();
        long hash = 0xcbf29ce484222325L ^ address.nodePort();
        for (int i = 0; i < host.length(); i++) {
            hash = (hash ^ host.charAt(i)) * 0x100000001b3L;
        }
        return hash == FREE ? 1 : hash;
    }
}
