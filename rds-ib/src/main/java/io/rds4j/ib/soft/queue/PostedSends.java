package io.rds4j.ib.soft.queue;

import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.SoftRegion;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.WorkRequest;
import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The posted requests of an RC queue pair that have not completed. Each is known by its place in the order of posting. */
final class PostedSends {
    /** A copy of a work request, with the PSNs that it takes. */
    static final class Request extends WorkRequest {
        long firstPsn;
        long endPsn;

        @Override
        public SoftRegion region() {
            return (SoftRegion) super.region();
        }

        void forgetRegion() {
            region = null;
        }
    }

    private final SoftCompletionQueue completions;

    /** Filled as it is used, so that an idle queue pair stays small. */
    private final @Nullable Request[] ring;

    private long first;
    private long end;
    private long nextPsn;

    PostedSends(QueuePairConfig config) {
        completions = config.completions();
        ring = new Request[config.sendDepth()];
    }

    void startAt(long psn) {
        nextPsn = psn;
    }

    /** Adds all of the requests or none. */
    void addAll(SendList requests, ConnectionParameters parameters) throws IOException {
        if (requests.size() > ring.length - (end - first)) {
            throw new IOException("the send queue holds only " + ring.length + " requests");
        }
        for (int i = 0; i < requests.size(); i++) {
            WorkRequest request = requests.get(i);
            SoftRegion.of(request.region(), request.offset, request.length);
            if (request.fetches() && parameters.readsOut() == 0) {
                throw new IOException("the peer serves no READs or atomics");
            }
            int slot = (int) ((end + i) % ring.length);
            if (ring[slot] == null) {
                ring[slot] = new Request(); // Before any is added, since the heap may be full.
            }
        }
        for (int i = 0; i < requests.size(); i++) {
            add(requests.get(i), parameters);
        }
    }

    private void add(WorkRequest from, ConnectionParameters parameters) {
        Request request = get(end++);
        request.copyFrom(from);
        request.firstPsn = nextPsn;
        nextPsn += parameters.packets(from.length);
        request.endPsn = nextPsn;
    }

    long first() {
        return first;
    }

    long end() {
        return end;
    }

    Request get(long index) {
        return Objects.requireNonNull(ring[(int) (index % ring.length)]);
    }

    /** Ends the oldest request. */
    void complete(int status) {
        Request request = get(first++);
        request.forgetRegion();
        if (status != CompletionStatus.SUCCESS || request.has(SendList.SIGNALLED)) {
            completions.add(request.id, status);
        }
    }

    void flush() {
        while (first < end) {
            complete(CompletionStatus.FLUSHED);
        }
    }
}
