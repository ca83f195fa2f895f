package io.rds4j.ib.verbs;

/**
 * What a device is and allows.
 *
 * @param version of the firmware, or of the software that stands for it
 * @param maxQueueDepth the most work requests in one queue of a queue pair
 * @param maxCompletions the largest capacity of a completion queue
 * @param maxReadsIn the most READs and atomics that one queue pair serves at once
 * @param maxReadsOut the most that it issues at once
 * @param maxMessageBytes the longest SEND, READ or WRITE
 * @param atomicWithProcessor whether its atomics are atomic with the processor's too, and not only with each other
 */
public record DeviceAttributes(
        String name,
        int port,
        String version,
        long guid,
        int maxQueuePairs,
        int maxCompletionQueues,
        int maxProtectionDomains,
        int maxRegions,
        int maxQueueDepth,
        int maxCompletions,
        int maxScatterEntries,
        int maxReadsIn,
        int maxReadsOut,
        long maxMessageBytes,
        long maxRegionBytes,
        boolean atomics,
        boolean atomicWithProcessor,
        Ordering ordering) {

    /** Whether a device's writes may reach memory out of order. Completions are safe to rely on either way. */
    public enum Ordering {
        STRICT,
        /** Strict, unless a region asks otherwise. */
        RELAXED_ON_REQUEST,
        /** Relaxed, unless the platform forbids it. */
        RELAXED
    }
}
