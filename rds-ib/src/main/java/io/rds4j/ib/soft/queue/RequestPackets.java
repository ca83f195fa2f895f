package io.rds4j.ib.soft.queue;

import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.PacketWriter;
import io.rds4j.ib.soft.net.PacketPort.Outcome;
import io.rds4j.ib.verbs.SendList;

/** Turns requests into packets. */
final class RequestPackets {
    /** By operation, the opcodes of the only, first, middle and last packets. */
    private static final int[][] OPCODES = {
        {Opcode.WRITE_ONLY, Opcode.WRITE_FIRST, Opcode.WRITE_MIDDLE, Opcode.WRITE_LAST},
        {Opcode.WRITE_ONLY_IMMEDIATE, Opcode.WRITE_FIRST, Opcode.WRITE_MIDDLE, Opcode.WRITE_LAST_IMMEDIATE},
        {Opcode.SEND_ONLY, Opcode.SEND_FIRST, Opcode.SEND_MIDDLE, Opcode.SEND_LAST},
        {Opcode.SEND_ONLY_IMMEDIATE, Opcode.SEND_FIRST, Opcode.SEND_MIDDLE, Opcode.SEND_LAST_IMMEDIATE},
        {Opcode.READ_RESPONSE_ONLY, Opcode.READ_RESPONSE_FIRST, Opcode.READ_RESPONSE_MIDDLE, Opcode.READ_RESPONSE_LAST}
    };

    private final PacketWriter writer;
    private final ConnectionParameters parameters;

    RequestPackets(PacketWriter writer, ConnectionParameters parameters) {
        this.writer = writer;
        this.parameters = parameters;
    }

    /** Returns the opcode of a packet that carries the data of a SEND, WRITE or READ. */
    static int opcode(int operation, boolean first, boolean last) {
        return OPCODES[operation][first ? (last ? 0 : 1) : (last ? 3 : 2)];
    }

    /** Returns how many of a request's bytes come before a PSN. */
    int bytesBefore(PostedSends.Request request, long psn) {
        return (int) Math.min((psn - request.firstPsn) * parameters.mtu(), request.length);
    }

    /** Sends one packet of a SEND or WRITE. */
    Outcome sendData(PostedSends.Request request, long psn, boolean askForAck) {
        boolean last = psn + 1 == request.endPsn;
        TransportHeaders headers = begin(opcode(request.operation, psn == request.firstPsn, last), request, psn);
        headers.ackRequest = askForAck;
        headers.solicited = last && request.operation != SendList.WRITE && request.has(SendList.SOLICITED);
        headers.transferLength = request.length;
        headers.immediate = request.immediate;
        int done = bytesBefore(request, psn);
        return writer.send(
                parameters.peer(), request.region(), request.offset + done, bytesBefore(request, psn + 1) - done);
    }

    /** Asks for an atomic, or for the part of a READ that lies between two PSNs. */
    Outcome sendFetch(PostedSends.Request request, long psn, long endPsn) {
        int opcode = switch (request.operation) {
            case SendList.READ -> Opcode.READ_REQUEST;
            case SendList.COMPARE_AND_SWAP -> Opcode.COMPARE_AND_SWAP;
            default -> Opcode.FETCH_AND_ADD;
        };
        TransportHeaders headers = begin(opcode, request, psn);
        int done = bytesBefore(request, psn);
        headers.ackRequest = true;
        headers.remoteAddress += done;
        headers.transferLength = bytesBefore(request, endPsn) - done;
        headers.swapOrAdd = request.operand;
        headers.compare = opcode == Opcode.COMPARE_AND_SWAP ? request.expected : 0;
        return writer.send(parameters.peer());
    }

    private TransportHeaders begin(int opcode, PostedSends.Request request, long psn) {
        TransportHeaders headers = writer.begin(opcode, parameters.remoteQp(), psn);
        headers.remoteAddress = request.remoteAddress;
        headers.remoteKey = request.remoteKey;
        return headers;
    }
}
