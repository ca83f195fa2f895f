package io.rds4j.core.info;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows of a node's tables. The names of the components are those of the items in JMX and of the keys in JSON, so
 * they must never change. Null means that there is no such value.
 */
public final class Rows {
    private Rows() {}

    /** A bound port. */
    public record Socket(
            String localAddress,
            int localPort,
            @Nullable String remoteAddress,
            @Nullable Integer remotePort,
            int sendLimit,
            int receiveLimit) {}

    /** One lane of a connection. */
    public record Connection(
            String localAddress,
            String remoteAddress,
            int typeOfService,
            int path,
            long nextSendSequence,
            long nextReceiveSequence,
            boolean sending,
            boolean connecting,
            boolean connected,
            @Nullable String transport,
            String peerName,
            boolean kernel,
            @Nullable String lastFailure) {}

    /** A queued datagram. A receive queue does not record the lane or the sequence. */
    public record Message(
            String localAddress,
            int localPort,
            String remoteAddress,
            int remotePort,
            @Nullable Integer typeOfService,
            @Nullable Integer path,
            @Nullable Long sequence,
            int bytes) {}

    /** The oldest datagrams of some queues, and whether any were left out. */
    public record Queue(List<Message> messages, boolean truncated) {}

    /** A TCP stream's IP addresses and ports, and the bytes still missing from the frame that it is reading. */
    public record TcpConnection(
            String localAddress,
            int localPort,
            String remoteAddress,
            int remotePort,
            int typeOfService,
            int path,
            int headerRemaining,
            int dataRemaining) {}

    /** A queue pair. */
    public record IbConnection(
            String localAddress,
            String remoteAddress,
            int typeOfService,
            String device,
            int sendDepth,
            int receiveDepth,
            @Nullable Integer maxRegions) {}
}
