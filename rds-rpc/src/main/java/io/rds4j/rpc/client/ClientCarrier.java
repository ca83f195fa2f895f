package io.rds4j.rpc.client;

import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.transport.SocketServices;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.marshal.LocalMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What a client needs of its carrier. */
public interface ClientCarrier {
    BriefLock lock();

    CarrierProfile profile();

    /** Returns the stepper of its node, if that has no threads. */
    default SocketServices.@Nullable Stepper stepper() {
        return null;
    }

    default boolean hasHeaders() {
        return false;
    }

    void start(CallTable calls);

    /** Makes a link to a queue's server. The link may connect later, and does not call the queue before this returns. */
    ServerLink open(CallQueue queue);

    /** As {@link LocalMemory#expose}. Both exposing and revoking are called under the lock. */
    LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) throws IOException;

    /** Waits until a call has ended, its deadline has passed or the thread is interrupted. Called without the lock. */
    default void await(ClientCall<?> call) {
        call.park(null);
    }

    /** Called when a call has begun. */
    default void onBegun(ClientCall<?> call) {}

    /** Called when a call has ended. */
    default void onEnded(ClientCall<?> call) {}

    /** Called without the lock, when no call or link is left. */
    void close();
}
