package io.rds4j.rpc.server;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.chunk.CarrierProfile;

/** What a server needs of its carrier, which holds a port from the moment it is made. */
public interface ServerCarrier {
    RdsAddress address();

    CarrierProfile profile();

    /** Starts passing messages to the dispatcher. */
    void start(CallDispatcher dispatcher);

    /** Waits until a deadline for replies to be sent. Then it frees the port, and fails every transfer. */
    void close(long deadline);
}
