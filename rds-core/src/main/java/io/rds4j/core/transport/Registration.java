package io.rds4j.core.transport;

import java.util.OptionalLong;
import java.util.function.LongSupplier;

/** Memory that a device lets peers use. It keeps the memory reachable until it is closed. */
public interface Registration extends AutoCloseable {
    int key();

    /** Returns the address, unsigned, that peers use for the first byte. */
    int address();

    /**
     * Carries out a granted atomic that did not come through the device, so that it is atomic with those that do. Any
     * thread may call it, and it may wait for the device.
     *
     * @param byProcessor does the atomic and returns the old value, for when the device is not needed
     * @return the old value, or nothing if it was refused
     * @throws java.io.UncheckedIOException if the device failed, so that the atomic may or may not have happened
     */
    OptionalLong update(RdmaRequest.Update request, LongSupplier byProcessor);

    /**
     * Ends all access, or does nothing if that has happened or the transport has closed. Any thread may call it, with
     * or without the control lock, and it never takes that lock.
     */
    @Override
    void close();
}
