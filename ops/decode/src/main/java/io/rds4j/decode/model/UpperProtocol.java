package io.rds4j.decode.model;

import io.rds4j.ib.packet.IpCmHeader;

/**
 * A protocol that runs over reliable connections. It is recognised from the connection request, or else from a SEND.
 */
public interface UpperProtocol {
    boolean recognisesRequest(int port, IpCmHeader request);

    /** Whether this payload, of a first or an only packet, surely starts one of the protocol's SENDs. */
    boolean recognisesSend(Span payload);

    /** Describes the user's private data in a request, or in the reply to it. */
    void describePrivateData(IpCmHeader request, byte[] data, Line line);

    /** Starts on one direction of a connection. {@code fromStart} says that the capture has its first SEND. */
    SendReader newReader(boolean fromStart);

    /** Follows an unbroken run of packets to one queue pair. */
    interface SendReader {
        void read(Span payload, boolean startsSend, boolean endsSend, Line line);
    }
}
