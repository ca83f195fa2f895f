package io.rds4j.decode;

import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.PacketEnds;
import io.rds4j.decode.model.UpperProtocol;
import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.IpCmHeader;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/** The connection manager's messages. A REQ and its REP together name the queue pairs of a new connection. */
final class CmDescriber {
    private final Connections connections;
    private final LruMap<RequestId, Request> requests = new LruMap<>();

    CmDescriber(Connections connections) {
        this.connections = connections;
    }

    void describe(PacketEnds flow, CmMessage message, Line line) {
        line.part("CM " + message.type()).hex("id", message.get(CmField.LOCAL_ID));
        if (message.type() != CmMessage.Type.REQ) line.hex("peer-id", message.get(CmField.REMOTE_ID));
        switch (message.type()) {
            case REQ -> describeRequest(flow, message, line);
            case REP -> describeReply(flow, message, line);
            case REJ -> {
                line.field("of", answered(message.get(CmField.REJ_MESSAGE)));
                int reason = (int) message.get(CmField.REJ_REASON);
                line.number("reason", reason).word("(" + reason(reason) + ")");
                describeOpaque(message.getBytes(CmField.REJ_PRIVATE_DATA), line);
            }
            case MRA ->
                line.field("of", answered(message.get(CmField.MRA_MESSAGE)))
                        .number("timeout", message.get(CmField.MRA_SERVICE_TIMEOUT));
            case DREQ -> line.hex("peer-qpn", message.get(CmField.DREQ_REMOTE_QPN));
            case RTU, DREP -> {}
        }
    }

    private void describeRequest(PacketEnds flow, CmMessage message, Line line) {
        long service = message.get(CmField.REQ_SERVICE_ID);
        int port = IpCmHeader.port(service);
        byte[] privateData = message.getBytes(CmField.REQ_PRIVATE_DATA);
        IpCmHeader ip = port < 0 ? null : IpCmHeader.parse(privateData);
        if (ip == null) {
            line.hex("service", service);
        } else {
            line.field("from", PacketEnds.end(PacketEnds.address(ip.source().getAddress()), ip.sourcePort()));
            line.field("to", PacketEnds.end(PacketEnds.address(ip.destination().getAddress()), port));
        }
        line.hex("qpn", message.get(CmField.REQ_QPN)).number("first-psn", message.get(CmField.REQ_STARTING_PSN));
        line.number("mtu", 128L << message.get(CmField.REQ_MTU));
        line.number("responder-resources", message.get(CmField.REQ_RESPONDER_RESOURCES));
        line.number("initiator-depth", message.get(CmField.REQ_INITIATOR_DEPTH));
        line.number("retries", message.get(CmField.REQ_RETRY_COUNT));
        line.number("rnr-retries", message.get(CmField.REQ_RNR_RETRY_COUNT));
        line.number("ack-timeout", message.get(CmField.REQ_ACK_TIMEOUT));

        Request request = new Request(flow, message, ip, ip == null ? null : connections.recognise(port, ip));
        request.describePrivateData(ip == null ? privateData : ip.userData(), line);
        RequestId id = new RequestId(flow.source(), message.get(CmField.LOCAL_ID));
        Request earlier = requests.get(id);
        if (earlier == null || !Arrays.equals(earlier.message.bytes(), message.bytes())) requests.put(id, request);
    }

    private void describeReply(PacketEnds flow, CmMessage message, Line line) {
        int queuePair = (int) message.get(CmField.REP_QPN);
        int psn = (int) message.get(CmField.REP_STARTING_PSN);
        line.hex("qpn", queuePair).number("first-psn", psn);
        line.number("responder-resources", message.get(CmField.REP_RESPONDER_RESOURCES));
        line.number("initiator-depth", message.get(CmField.REP_INITIATOR_DEPTH));
        line.number("rnr-retries", message.get(CmField.REP_RNR_RETRY_COUNT));
        byte[] privateData = message.getBytes(CmField.REP_PRIVATE_DATA);
        Request request = requests.get(new RequestId(flow.destination(), message.get(CmField.REMOTE_ID)));
        if (request == null) {
            describeOpaque(privateData, line);
            return;
        }
        request.describePrivateData(privateData, line);
        if (request.answered) return; // Data may have flowed since the first REP.
        request.answered = true;
        connections.open(request.flow, queuePair, psn, request.protocol);
        connections.open(
                flow,
                (int) request.message.get(CmField.REQ_QPN),
                (int) request.message.get(CmField.REQ_STARTING_PSN),
                request.protocol);
    }

    /** No length is sent, so the zeros at the end are left out. */
    private static void describeOpaque(byte[] privateData, Line line) {
        int length = privateData.length;
        while (length > 0 && privateData[length - 1] == 0) length--;
        if (length > 0) line.field("private", HexFormat.of().formatHex(privateData, 0, length));
    }

    private static String answered(long code) {
        return switch ((int) code) {
            case 0 -> "REQ";
            case 1 -> "REP";
            default -> "other";
        };
    }

    private static String reason(int code) {
        return switch (code) {
            case 1 -> "no queue pair";
            case 3 -> "no resources";
            case 4 -> "timeout";
            case 5 -> "unsupported";
            case 6 -> "bad communication id";
            case 8 -> "no such service";
            case 9 -> "bad service type";
            case 10 -> "stale connection";
            case 12 -> "bad GID";
            case 26 -> "bad MTU";
            case 27 -> "too few responder resources";
            case 28 -> "refused by the application";
            default -> "other";
        };
    }

    private record RequestId(String requester, long id) {}

    private static final class Request {
        private final PacketEnds flow;
        private final CmMessage message;
        private final @Nullable IpCmHeader ip;
        private final @Nullable UpperProtocol protocol;
        private boolean answered;

        Request(PacketEnds flow, CmMessage message, @Nullable IpCmHeader ip, @Nullable UpperProtocol protocol) {
            this.flow = flow;
            this.message = message;
            this.ip = ip;
            this.protocol = protocol;
        }

        void describePrivateData(byte[] data, Line line) {
            if (ip != null && protocol != null) {
                protocol.describePrivateData(ip, data, line);
            } else {
                describeOpaque(data, line);
            }
        }
    }
}
