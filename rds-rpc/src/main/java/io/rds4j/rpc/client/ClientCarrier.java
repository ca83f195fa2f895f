package io.rds4j.rpc.client;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.marshal.LocalMemory;
import java.io.IOException;
import java.nio.ByteBuffer;

/** What a client needs of its carrier. */
public interface ClientCarrier {
    BriefLock lock();

    CarrierProfile profile();

    void start(CallTable calls);

    /** Makes a link to a queue's server. The link may connect later, and does not call the queue before this returns. */
    ServerLink open(CallQueue queue);

    /** As {@link LocalMemory#expose}. Both exposing and revoking are called under the lock. */
    LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) throws IOException;

    /** Waits until a call has ended, its deadline has passed or the thread is interrupted. Called without the lock. */
    default void await(ClientCall<?> call) {
        while (call.isAwaited()) {
            call.park();
        }
    }

    /** Called when an async call has begun. */
    default void onFuture() {}

    /** Called when a call has ended. */
    default void onEnded(ClientCall<?> call) {}

    /** Called without the lock, when no call or link is left. */
    void close();
}
