package io.rds4j.rpc.client;

import io.rds4j.rpc.support.MemoryLimits;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Bounds a client's calls in number and in heap. At a limit, the server that has the most loses its newest calls to a server that has
 * fewer, so no number of dead or slow servers keeps out a live one.
 */
final class CallLimits {
    /** The fullest queue is looked for again after so many calls have met a limit. */
    private static final int CALLS_PER_SEARCH = 64;

    private final int maxCalls;
    private final Collection<CallQueue> queues;

    /** The bytes that calls refer to in each of the application's arrays. Many calls that send one array hold it only once. */
    private final IdentityHashMap<byte[], Long> arrays = new IdentityHashMap<>();

    private int calls;
    private long bytes;
    private @Nullable CallQueue fullest;
    private int sinceSearch;

    CallLimits(int maxCalls, Collection<CallQueue> queues) {
        this.maxCalls = maxCalls;
        this.queues = queues;
    }

    /** Counts a call, and returns null, or else why it must be refused. Either way, {@link #remove} must follow. */
    @Nullable
    String add(ClientCall<?> call) {
        count(call, 1);
        for (int i = 0; i < call.heapItems.size(); i++) {
            countItem(call.heapItems.get(i), 1);
            call.countedItems++;
        }
        while (calls > maxCalls || (bytes > MemoryLimits.CLIENT_CALL_BYTES && calls > 1)) {
            String problem = calls > maxCalls
                    ? "the client has " + maxCalls + " calls; see maxCalls"
                    : "the client's calls hold " + MemoryLimits.CLIENT_CALL_BYTES
                            + " bytes, a quarter of the JVM's heap";
            if (!evictFor(call.queue(), problem)) {
                return problem;
            }
        }
        return null;
    }

    /** It works on a full heap. */
    void remove(ClientCall<?> call) {
        count(call, -1);
        try {
            while (call.countedItems > 0) {
                countItem(call.heapItems.get(--call.countedItems), -1);
            }
        } catch (OutOfMemoryError full) {
            // The count is put right when the last call ends.
        }
        if (calls == 0 && bytes != 0) {
            arrays.clear();
            bytes = 0;
        }
    }

    private void count(ClientCall<?> call, int sign) {
        calls += sign;
        bytes += (long) sign * call.ownBytes;
        call.queue().count(sign, (long) sign * (call.ownBytes + call.itemBytes));
    }

    @SuppressWarnings("ByteBufferBackingArray") // Only the array's identity and length are used.
    private void countItem(ByteBuffer item, int sign) {
        long change = (long) sign * item.remaining();
        if (!item.hasArray()) {
            bytes += change;
            return;
        }
        byte[] array = item.array();
        long before = arrays.getOrDefault(array, 0L);
        arrays.compute(array, (same, unused) -> before + change == 0 ? null : before + change);
        bytes += Math.min(before + change, array.length) - Math.min(before, array.length);
    }

    private boolean evictFor(CallQueue asking, String problem) {
        ToLongFunction<CallQueue> size = calls > maxCalls ? CallQueue::callCount : CallQueue::callBytes;
        if (fullest == null || fullest.isIdle() || ++sinceSearch == CALLS_PER_SEARCH) {
            fullest = Collections.max(queues, Comparator.comparingLong(size));
            sinceSearch = 0;
        }
        if (size.applyAsLong(fullest) > size.applyAsLong(asking) && fullest.evictNewest(problem)) {
            return true;
        }
        // The queue that was fullest may no longer be, and a small one must not be refused for that.
        boolean searched = sinceSearch == 0 || fullest.equals(asking);
        fullest = searched ? fullest : null;
        return !searched && evictFor(asking, problem);
    }
}
