package io.rds4j.ib.verbs;

/** Registered memory. It keeps its buffer reachable until it is closed. */
public interface MemoryRegion extends AutoCloseable {
    @Override
    void close();
}
