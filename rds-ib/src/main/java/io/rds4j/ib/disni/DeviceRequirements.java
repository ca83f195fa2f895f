package io.rds4j.ib.disni;

import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.DeviceAttributes;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What a kernel device must have. One that lacks it is refused as it is opened, and not by each of its connections. */
final class DeviceRequirements {
    // Values of ibv_transport_type. RoCE counts as InfiniBand.
    static final int INFINIBAND = 0;
    static final int IWARP = 1;

    /** Enough for the fixed queues of an RPC connection. RDS makes do with what there is. */
    static final int MIN_DEPTH = 64;

    private DeviceRequirements() {}

    /** Throws what the bound id's device lacks. */
    static void check(BoundCmId boundId, DeviceAttributes attributes) throws IOException {
        String lack = lack(Natives.transportType(boundId.id()), attributes);
        if (lack != null) {
            throw new IOException(attributes.name() + " " + lack);
        }
        try {
            Natives.tryQueuePair(boundId.id(), MIN_DEPTH);
        } catch (NativeException failure) {
            IOException cause = DisniWorkQueues.explain(failure, MIN_DEPTH, MIN_DEPTH);
            throw new IOException(
                    attributes.name() + " cannot make a reliable connection's queues: " + cause.getMessage(), cause);
        }
    }

    static @Nullable String lack(int transportType, DeviceAttributes attributes) {
        if (transportType == IWARP) {
            // Its links would come up, and then end at each burst or deliver wrong bytes.
            return "is an iWARP device, and RDS needs InfiniBand or RoCE, which repeat a message that finds no"
                    + " receive; switch the device to RoCE if it has that mode";
        }
        if (transportType != INFINIBAND) {
            return "is neither InfiniBand nor RoCE";
        }
        if (attributes.maxQueueDepth() < MIN_DEPTH || attributes.maxCompletions() < 2 * MIN_DEPTH) {
            return "has queues of " + attributes.maxQueueDepth() + " requests and " + attributes.maxCompletions()
                    + " completions, and " + MIN_DEPTH + " and " + 2 * MIN_DEPTH + " are needed";
        }
        return attributes.maxReadsIn() < 1 || attributes.maxReadsOut() < 1 ? "has no RDMA READ" : null;
    }
}
