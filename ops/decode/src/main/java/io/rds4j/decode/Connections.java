package io.rds4j.decode;

import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.PacketEnds;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.model.UpperProtocol;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The reliable connections in a capture: the order of their requests, and the protocol that each carries. */
final class Connections {
    /** A packet further behind than this belongs to a new connection whose start we missed, and is not a resend. */
    private static final int MAX_PSNS_BEHIND = 1 << 16;

    private final List<UpperProtocol> protocols;
    private final LruMap<Target, Requests> queuePairs = new LruMap<>();

    Connections(List<UpperProtocol> protocols) {
        this.protocols = protocols;
    }

    @Nullable
    UpperProtocol recognise(int port, IpCmHeader request) {
        return find(protocol -> protocol.recognisesRequest(port, request));
    }

    /** Notes a new connection's queue pair, which packets reach along {@code towards}. */
    void open(PacketEnds towards, int queuePair, int startingPsn, @Nullable UpperProtocol protocol) {
        Requests requests = queuePairs.put(new Target(towards, queuePair), new Requests(startingPsn));
        requests.protocol = protocol;
        requests.reader = protocol == null ? null : protocol.newReader(true);
    }

    void describeRequest(PacketEnds flow, TransportHeaders headers, Span payload, Line line) {
        Target target = new Target(flow, headers.destinationQp);
        Requests requests = queuePairs.get(target);
        if (requests == null) requests = queuePairs.put(target, new Requests(headers.psn));
        boolean isNew = requests.advance(headers);
        line.flag("(resent or late)", !isNew);
        if (!Opcode.isSend(headers.opcode)) return;

        boolean starts = Opcode.startsMessage(headers.opcode);
        if (requests.protocol == null && starts) requests.protocol = find(known -> known.recognisesSend(payload));
        if (requests.protocol == null) return;
        if (requests.reader == null) requests.reader = requests.protocol.newReader(false);
        // An old packet is read by itself, so that it does not disturb the count.
        UpperProtocol.SendReader reader = isNew ? requests.reader : requests.protocol.newReader(false);
        reader.read(payload, starts, Opcode.endsMessage(headers.opcode), line);
    }

    private @Nullable UpperProtocol find(Predicate<UpperProtocol> test) {
        return protocols.stream().filter(test).findFirst().orElse(null);
    }

    /** The source port is left out, because an adapter picks one for each queue pair. */
    private record Target(String source, String destination, int port, int queuePair) {
        Target(PacketEnds flow, int queuePair) {
            this(flow.source(), flow.destination(), flow.destinationPort(), queuePair);
        }
    }

    /** The requests to one queue pair. */
    private static final class Requests {
        private @Nullable UpperProtocol protocol;
        private UpperProtocol.@Nullable SendReader reader;
        private int newestPsn;

        /** A READ takes a PSN for each packet of its response, so any step forward may follow one. */
        private boolean afterRead;

        Requests(int firstPsn) {
            newestPsn = firstPsn - 1;
        }

        /**
         * Returns false for a packet that is behind the newest. A gap discards the reader, since its fragment count is
         * then wrong.
         */
        boolean advance(TransportHeaders headers) {
            int step = ((headers.psn - newestPsn) << 8) >> 8; // PSNs wrap at 24 bits.
            if (step <= 0 && step > -MAX_PSNS_BEHIND) return false;
            if (step != 1 && !(afterRead && step > 0)) reader = null;
            newestPsn = headers.psn;
            afterRead = headers.opcode == Opcode.READ_REQUEST;
            return true;
        }
    }
}
