package io.rds4j.rpc.server;

import io.rds4j.RdsAddress;
import io.rds4j.core.transport.SocketServices;
import io.rds4j.rpc.chunk.CarrierProfile;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** What a server needs of its carrier, which holds a port from the moment it is made. */
public interface ServerCarrier {
    RdsAddress address();

    CarrierProfile profile();

    /** Returns the stepper of its node, if that has no threads. */
    default SocketServices.@Nullable Stepper stepper() {
        return null;
    }

    /** Starts passing messages to the dispatcher. */
    void start(CallDispatcher dispatcher);

    /** Has the thread that reads messages run a short task next, and returns false unless that is this thread. It may be {@code onlyIfIdle}. */
    default boolean tryRunSoon(Runnable task, boolean onlyIfIdle) {
        return false;
    }

    /** Called when a close begins. Connections are still taken, so that their calls can be turned away. */
    default void onClosing() {}

    /** Returns a condition that holds once the messages so far have left. */
    BooleanSupplier flush();

    /** Lets no more calls begin, and tells each client which of its calls have not. Returns a condition as {@link #flush} does. */
    BooleanSupplier sayGoodbye();

    /** Frees the port, and fails every transfer. */
    void close();
}
