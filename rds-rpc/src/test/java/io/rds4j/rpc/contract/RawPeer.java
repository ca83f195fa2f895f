package io.rds4j.rpc.contract;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.chunk.Segment;
import java.nio.ByteBuffer;

/** A client or a server that sends whatever its test says. */
public interface RawPeer extends AutoCloseable {
    RdsAddress address();

    /** Sends to its server, or as a server to the client that sent to it last. */
    void send(ByteBuffer message) throws Exception;

    ByteBuffer receive() throws Exception;

    /** Returns whether it could read, or else write, a client's memory. */
    boolean reaches(Segment segment, boolean read) throws Exception;

    @Override
    void close();
}
