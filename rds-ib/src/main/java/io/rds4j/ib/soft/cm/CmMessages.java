package io.rds4j.ib.soft.cm;

import static io.rds4j.ib.packet.CmField.DREQ_REMOTE_QPN;
import static io.rds4j.ib.packet.CmField.LOCAL_ID;
import static io.rds4j.ib.packet.CmField.MRA_MESSAGE;
import static io.rds4j.ib.packet.CmField.MRA_SERVICE_TIMEOUT;
import static io.rds4j.ib.packet.CmField.REJ_INFO;
import static io.rds4j.ib.packet.CmField.REJ_INFO_LENGTH;
import static io.rds4j.ib.packet.CmField.REJ_MESSAGE;
import static io.rds4j.ib.packet.CmField.REJ_REASON;
import static io.rds4j.ib.packet.CmField.REMOTE_ID;
import static io.rds4j.ib.packet.CmField.REP_ACK_DELAY;
import static io.rds4j.ib.packet.CmField.REP_GUID;
import static io.rds4j.ib.packet.CmField.REP_INITIATOR_DEPTH;
import static io.rds4j.ib.packet.CmField.REP_PRIVATE_DATA;
import static io.rds4j.ib.packet.CmField.REP_QPN;
import static io.rds4j.ib.packet.CmField.REP_RESPONDER_RESOURCES;
import static io.rds4j.ib.packet.CmField.REP_RNR_RETRY_COUNT;
import static io.rds4j.ib.packet.CmField.REP_STARTING_PSN;
import static io.rds4j.ib.packet.CmField.REQ_ACK_TIMEOUT;
import static io.rds4j.ib.packet.CmField.REQ_GUID;
import static io.rds4j.ib.packet.CmField.REQ_HOP_LIMIT;
import static io.rds4j.ib.packet.CmField.REQ_INITIATOR_DEPTH;
import static io.rds4j.ib.packet.CmField.REQ_LOCAL_CM_TIMEOUT;
import static io.rds4j.ib.packet.CmField.REQ_LOCAL_GID;
import static io.rds4j.ib.packet.CmField.REQ_LOCAL_LID;
import static io.rds4j.ib.packet.CmField.REQ_MAX_CM_RETRIES;
import static io.rds4j.ib.packet.CmField.REQ_MTU;
import static io.rds4j.ib.packet.CmField.REQ_PARTITION_KEY;
import static io.rds4j.ib.packet.CmField.REQ_PRIVATE_DATA;
import static io.rds4j.ib.packet.CmField.REQ_QPN;
import static io.rds4j.ib.packet.CmField.REQ_REMOTE_CM_TIMEOUT;
import static io.rds4j.ib.packet.CmField.REQ_REMOTE_GID;
import static io.rds4j.ib.packet.CmField.REQ_REMOTE_LID;
import static io.rds4j.ib.packet.CmField.REQ_RESPONDER_RESOURCES;
import static io.rds4j.ib.packet.CmField.REQ_RETRY_COUNT;
import static io.rds4j.ib.packet.CmField.REQ_RNR_RETRY_COUNT;
import static io.rds4j.ib.packet.CmField.REQ_SERVICE_ID;
import static io.rds4j.ib.packet.CmField.REQ_STARTING_PSN;

import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.PathMtus;
import io.rds4j.ib.soft.engine.UdpDestination;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.TimeUnit;

/** Writes the connection manager's messages, and reads the terms of a connection from them. */
public final class CmMessages {
    // Reasons for a REJ.
    static final int NO_RESOURCES = 3;
    static final int TIMEOUT = 4;
    static final int UNSUPPORTED = 5;
    static final int BAD_COMMUNICATION_ID = 6;
    static final int BAD_SERVICE_TYPE = 9;
    public static final int STALE_CONNECTION = 10;
    public static final int BAD_GID = 12;
    static final int BAD_MTU = 26;

    // What a REJ or MRA answers.
    static final int ANSWERS_REQ = 0;
    static final int ANSWERS_REP = 1;
    static final int ANSWERS_OTHER = 2;

    // Timeouts are 4.096 microseconds times a power of two.

    /** 0.54 s, so that eight tries outlast most pauses of a JVM. */
    private static final int ACK_TIMEOUT = 17;

    /** 1.07 s. Linux repeats a REP or DREQ this often. */
    private static final int CM_TIMEOUT = 18;

    /** 17 s. */
    private static final int SERVICE_TIMEOUT = 22;

    /** 134 ms: how long our acks may take. */
    private static final int ACK_DELAY = 15;

    private static final long MAX_RETRY_TIMEOUT_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int RETRIES = 7;
    private static final int CM_RETRIES = 15;
    private static final int PERMISSIVE_LID = 0xFFFF;
    private static final int HOP_LIMIT = 64;
    private static final int GID_BYTES = 16;

    private CmMessages() {}

    /** What one side brings to a connection. */
    public record Side(int id, long guid, int queuePair, int psn) {}

    public static CmMessage request(long transaction, Side localSide, int port, IpCmHeader header, int mtu) {
        return CmMessage.create(CmMessage.Type.REQ, transaction)
                .set(LOCAL_ID, localSide.id)
                .set(REQ_SERVICE_ID, IpCmHeader.serviceId(port))
                .set(REQ_GUID, localSide.guid)
                .set(REQ_QPN, localSide.queuePair)
                .set(REQ_RESPONDER_RESOURCES, DeviceEngine.MAX_READS)
                .set(REQ_INITIATOR_DEPTH, DeviceEngine.MAX_READS)
                .set(REQ_REMOTE_CM_TIMEOUT, CM_TIMEOUT)
                .set(REQ_STARTING_PSN, localSide.psn)
                .set(REQ_LOCAL_CM_TIMEOUT, CM_TIMEOUT)
                .set(REQ_RETRY_COUNT, RETRIES)
                .set(REQ_PARTITION_KEY, TransportHeaders.DEFAULT_PARTITION_KEY)
                .set(REQ_MTU, PathMtus.code(mtu))
                .set(REQ_RNR_RETRY_COUNT, ConnectionParameters.ENDLESS)
                .set(REQ_MAX_CM_RETRIES, CM_RETRIES)
                .set(REQ_LOCAL_LID, PERMISSIVE_LID)
                .set(REQ_REMOTE_LID, PERMISSIVE_LID)
                .setBytes(REQ_LOCAL_GID, gid(header.source()))
                .setBytes(REQ_REMOTE_GID, gid(header.destination()))
                .set(REQ_HOP_LIMIT, HOP_LIMIT)
                .set(REQ_ACK_TIMEOUT, ACK_TIMEOUT)
                .setBytes(REQ_PRIVATE_DATA, header.encode());
    }

    static CmMessage reply(CmMessage request, Side localSide, byte[] privateData) {
        return answer(CmMessage.Type.REP, request, localSide.id)
                .set(REP_QPN, localSide.queuePair)
                .set(REP_STARTING_PSN, localSide.psn)
                .set(REP_RESPONDER_RESOURCES, reads(request, REQ_INITIATOR_DEPTH))
                .set(REP_INITIATOR_DEPTH, reads(request, REQ_RESPONDER_RESOURCES))
                .set(REP_ACK_DELAY, ACK_DELAY)
                .set(REP_RNR_RETRY_COUNT, ConnectionParameters.ENDLESS)
                .set(REP_GUID, localSide.guid)
                .setBytes(REP_PRIVATE_DATA, privateData);
    }

    /** Starts the answer to a message, in its transaction. */
    public static CmMessage answer(CmMessage.Type type, CmMessage to, int id) {
        return CmMessage.create(type, to.transactionId()).set(LOCAL_ID, id).set(REMOTE_ID, to.get(LOCAL_ID));
    }

    static CmMessage reject(CmMessage to, int id, int reason) {
        return answer(CmMessage.Type.REJ, to, id)
                .set(REJ_MESSAGE, to.type() == CmMessage.Type.REQ ? ANSWERS_REQ : ANSWERS_REP)
                .set(REJ_REASON, reason);
    }

    /** Rejects a request's MTU, and names the largest that would do. */
    static CmMessage rejectMtu(CmMessage request, int mtu) {
        return withInfo(reject(request, 0, BAD_MTU), new byte[] {(byte) (PathMtus.code(mtu) << 4)});
    }

    /** Returns the MTU to try after a REJ for one that was too large. */
    static int lowerMtu(CmMessage rejection, int refused) {
        int code = rejection.get(REJ_INFO_LENGTH) > 0 ? (rejection.getBytes(REJ_INFO)[0] & 0xFF) >> 4 : 0;
        return code >= 1 && code < PathMtus.code(refused) ? PathMtus.bytes(code) : refused / 2;
    }

    /** Takes back an unanswered request. The peer has told us no id, so the GUID finds the connection. */
    static CmMessage withdraw(CmMessage request) {
        CmMessage rejection = CmMessage.create(CmMessage.Type.REJ, request.transactionId())
                .set(LOCAL_ID, request.get(LOCAL_ID))
                .set(REJ_MESSAGE, ANSWERS_OTHER)
                .set(REJ_REASON, TIMEOUT);
        return withInfo(rejection, request.getBytes(REQ_GUID));
    }

    private static CmMessage withInfo(CmMessage rejection, byte[] info) {
        return rejection.set(REJ_INFO_LENGTH, info.length).setBytes(REJ_INFO, info);
    }

    static CmMessage receiptAck(CmMessage request, int id) {
        return answer(CmMessage.Type.MRA, request, id)
                .set(MRA_MESSAGE, ANSWERS_REQ)
                .set(MRA_SERVICE_TIMEOUT, SERVICE_TIMEOUT);
    }

    public static CmMessage disconnect(long transaction, int id, Side remoteSide) {
        return CmMessage.create(CmMessage.Type.DREQ, transaction)
                .set(LOCAL_ID, id)
                .set(REMOTE_ID, remoteSide.id)
                .set(DREQ_REMOTE_QPN, remoteSide.queuePair);
    }

    /** Returns the sender of a REQ or REP. */
    static Side sender(CmMessage message) {
        boolean request = message.type() == CmMessage.Type.REQ;
        return new Side(
                (int) message.get(LOCAL_ID),
                message.get(request ? REQ_GUID : REP_GUID),
                (int) message.get(request ? REQ_QPN : REP_QPN),
                (int) message.get(request ? REQ_STARTING_PSN : REP_STARTING_PSN));
    }

    /** Returns the terms of a connection for the side that sent {@code ours}. One message is a REQ and the other its REP. */
    static ConnectionParameters parameters(UdpDestination peer, CmMessage ours, CmMessage theirs) {
        boolean asked = ours.type() == CmMessage.Type.REQ;
        CmMessage request = asked ? ours : theirs;
        Side remoteSide = sender(theirs);
        return new ConnectionParameters(
                peer,
                UdpDestination.isSoftId(remoteSide.guid),
                remoteSide.queuePair,
                mtu(request),
                remoteSide.psn,
                sender(ours).psn,
                reads(theirs, asked ? REP_RESPONDER_RESOURCES : REQ_RESPONDER_RESOURCES),
                retryTimeout(request),
                (int) theirs.get(asked ? REP_RNR_RETRY_COUNT : REQ_RNR_RETRY_COUNT));
    }

    /** Returns a request's MTU, or more than any if its code means none. */
    static int mtu(CmMessage request) {
        int code = (int) request.get(REQ_MTU);
        return code == 0 ? Integer.MAX_VALUE : PathMtus.bytes(code);
    }

    /**
     * We repeat sooner than a request's timeout asks, so its retries count as the time that they would take. That is
     * never less than we ask for ourselves.
     */
    private static long retryTimeout(CmMessage request) {
        int timeout = (int) request.get(REQ_ACK_TIMEOUT);
        long asked = timeout == 0 ? Long.MAX_VALUE : (request.get(REQ_RETRY_COUNT) + 1) * nanos(timeout);
        return Math.max((RETRIES + 1) * nanos(ACK_TIMEOUT), Math.min(asked, MAX_RETRY_TIMEOUT_NANOS));
    }

    static long nanos(int timeout) {
        return 4096L << timeout;
    }

    private static int reads(CmMessage message, CmField field) {
        return (int) Math.min(message.get(field), DeviceEngine.MAX_READS);
    }

    static boolean hasGids(CmMessage request, InetAddress source, InetAddress destination) {
        return Arrays.equals(request.getBytes(REQ_LOCAL_GID), gid(source))
                && Arrays.equals(request.getBytes(REQ_REMOTE_GID), gid(destination));
    }

    private static byte[] gid(InetAddress address) {
        byte[] ip = address.getAddress();
        return ip.length == GID_BYTES
                ? ip
                : ByteBuffer.allocate(GID_BYTES)
                        .putShort(10, (short) -1)
                        .put(12, ip)
                        .array();
    }
}
