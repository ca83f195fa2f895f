package io.rds4j.decode;

import io.rds4j.core.transport.Transport;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.PacketEnds;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.rds.RdsOverTcp;
import java.util.StringJoiner;

/** TCP headers, and the connections that they belong to. */
final class TcpDescriber {
    private static final int MIN_HEADER_BYTES = 20;
    private static final String[] FLAG_NAMES = {"FIN", "SYN", "RST", "PSH", "ACK"};
    private static final int SYN = 1 << 1;
    private static final int RST = 1 << 2;
    private static final int ACK = 1 << 4;

    private final LruMap<PacketEnds, Connection> connections = new LruMap<>();

    void describe(PacketEnds flow, Span segment, Line line) {
        line.word("TCP");
        int headerBytes = 4 * (segment.u8(12) >> 4);
        int flags = segment.u8(13);
        if (headerBytes < MIN_HEADER_BYTES) {
            line.report(Finding.BAD_LENGTH);
            return;
        }
        Span data = segment.from(headerBytes);
        if (!segment.isWhole()) line.report(Finding.SNAPPED);
        int sequence = segment.i32(4);
        boolean syn = (flags & SYN) != 0;
        PacketEnds key = flow.undirected();
        boolean forward = key.equals(flow);
        Connection connection = connections.get(key);
        if (connection == null || (syn && !connection.stream(forward).mayOpenWith(sequence))) {
            connection = connections.put(key, new Connection(flow));
        }
        TcpStream stream = connection.stream(forward);
        if (syn) stream.open(sequence++);

        line.word(flagNames(flags));
        if ((flags & ACK) != 0) connection.stream(!forward).acknowledge(segment.i32(8));
        // A reset may carry text, which is no part of the stream.
        if (data.length() > 0 && (flags & RST) == 0) stream.add(sequence, data, line);
    }

    private static String flagNames(int flags) {
        StringJoiner names = new StringJoiner(",").setEmptyValue("-");
        for (int bit = 0; bit < FLAG_NAMES.length; bit++) {
            if ((flags & (1 << bit)) != 0) names.add(FLAG_NAMES[bit]);
        }
        return names.toString();
    }

    private static final class Connection {
        private final TcpStream forward;
        private final TcpStream backward;

        Connection(PacketEnds flow) {
            RdsOverTcp.Verdict verdict = new RdsOverTcp.Verdict();
            verdict.isRds =
                    flow.sourcePort() == Transport.KERNEL_PORT || flow.destinationPort() == Transport.KERNEL_PORT;
            forward = new TcpStream(new RdsOverTcp(verdict));
            backward = new TcpStream(new RdsOverTcp(verdict));
        }

        TcpStream stream(boolean isForward) {
            return isForward ? forward : backward;
        }
    }
}
