package io.rds4j.rpc.client;

import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.marshal.LocalMemory;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.concurrent.locks.ReentrantLock;

/** What a client needs of its carrier. */
public interface ClientCarrier {
    ReentrantLock lock();

    CarrierProfile profile();

    void start(CallTable calls);

    /** Makes a link to a lane's server. It may connect later, and tells the lane nothing before this returns. */
    ServerLink open(CallQueue queue);

    /** As {@link LocalMemory#expose}. It and the revoking come under the lock. */
    LocalMemory.Exposure expose(ByteBuffer buffer, boolean writable) throws IOException;

    /** Waits until a call has ended, its deadline has passed or the thread is interrupted. It comes without the lock. */
    default void await(ClientCall<?> call) {
        while (call.isAwaited()) {
            call.park();
        }
    }

    /** Hears that a call has begun for which no thread waits. */
    default void onFuture() {}

    /** Hears that a call has ended. */
    default void onEnded(ClientCall<?> call) {}

    /** Comes without the lock, when no call or link is left. */
    void close();
}
