package io.rds4j.ib.soft.queue;

import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.PacketWriter;
import io.rds4j.ib.soft.engine.Psn;
import io.rds4j.ib.soft.engine.SocketShares;
import io.rds4j.ib.soft.engine.SoftRegion;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.SendList;
import java.util.Arrays;

/**
 * What a responder owes its peer. The responses to READs and atomics go first and in order, since an ack that overtook one
 * would signal a loss. One ack or NAK then covers everything else.
 */
final class PendingResponses {
    /** A long READ is answered this many packets at a time, so that it does not hold the device. */
    private static final int PACKETS_PER_TURN = 64;

    private static final int NOTHING = -1;

    /** A READ or atomic, kept after it is answered in case the peer asks again. */
    private static final class Fetch {
        boolean atomic;
        long original;
        int key;
        long address;
        int length;
        int msn;
        long firstPsn;
        long endPsn;

        /** The first response that has never been sent, so that a retransmission is not counted. */
        long unsentPsn;

        // The responses still owed, the first of their run, and the bytes that they carry.
        long pendingPsn;
        long pendingEndPsn;
        long runPsn;
        long pendingAddress;
        int pendingBytes;

        boolean repeated;

        boolean isPending() {
            return pendingPsn < pendingEndPsn;
        }
    }

    private final ReliableQueuePair queuePair;
    private final ConnectionParameters parameters;
    private final SocketShares.Share share;
    private final PacketWriter writer;

    /** A ring of the last few, of which {@code count} have ever been added. */
    private final Fetch[] fetches;

    private long count;
    private boolean fetchesPending;
    private int msn;
    private int syndrome = NOTHING;
    private long syndromePsn;

    PendingResponses(ReliableQueuePair queuePair, ConnectionParameters parameters, SocketShares.Share share) {
        this.queuePair = queuePair;
        this.parameters = parameters;
        this.share = share;
        writer = queuePair.engine.writer;
        fetches = new Fetch[DeviceEngine.MAX_READS];
        Arrays.setAll(fetches, unused -> new Fetch());
    }

    void countMessage() {
        msn = (msn + 1) & Psn.MASK;
    }

    /** Notes a packet that was taken. A NAK that has not gone yet is out of date, and an ack goes in its place. */
    void onTaken(long psn, boolean ackRequested) {
        if (ackRequested || syndrome != NOTHING) {
            syndrome = Syndrome.ACK;
            syndromePsn = psn;
        }
    }

    /** Owes an ack for a duplicate, unless a NAK is owed, which says as much. */
    void ack(long psn) {
        if (syndrome == NOTHING || syndrome == Syndrome.ACK) {
            onTaken(psn, true);
        }
    }

    void nak(int nak, long psn) {
        syndrome = nak;
        syndromePsn = psn;
    }

    /** Returns whether the oldest READ or atomic may be forgotten. */
    boolean hasCapacity() {
        return !at(count).isPending() || at(count).repeated;
    }

    void addRead(long psn, TransportHeaders request) {
        Fetch fetch = add(psn, parameters.packets(request.transferLength));
        fetch.atomic = false;
        fetch.key = request.remoteKey;
        fetch.address = fetch.pendingAddress = request.remoteAddress;
        fetch.length = fetch.pendingBytes = request.transferLength;
    }

    void addAtomic(long psn, long original) {
        Fetch fetch = add(psn, 1);
        fetch.atomic = true;
        fetch.original = original;
    }

    private Fetch add(long psn, int packets) {
        countMessage();
        Fetch fetch = at(count++);
        fetch.msn = msn;
        fetch.firstPsn = fetch.unsentPsn = psn;
        fetch.endPsn = psn + packets;
        fetch.repeated = false;
        schedule(fetch, psn, packets);
        syndrome = NOTHING; // Its response covers all that came before.
        return fetch;
    }

    /** Answers a duplicate READ or atomic again, if it matches one that is kept. */
    void repeat(TransportHeaders request, long psn) {
        for (Fetch fetch : fetches) {
            if (psn < fetch.firstPsn
                    || psn >= fetch.endPsn
                    || fetch.atomic == (request.opcode == Opcode.READ_REQUEST)) {
                continue;
            }
            int packets = fetch.atomic ? 1 : parameters.packets(request.transferLength);
            if (fetch.atomic || (isWithin(request, fetch) && psn + packets <= fetch.endPsn)) {
                fetch.repeated = true;
                fetch.pendingAddress = request.remoteAddress;
                fetch.pendingBytes = request.transferLength;
                schedule(fetch, psn, packets);
            }
        }
    }

    private static boolean isWithin(TransportHeaders request, Fetch fetch) {
        long skipped = request.remoteAddress - fetch.address;
        return request.remoteKey == fetch.key
                && request.transferLength >= 0
                && skipped >= 0
                && skipped <= (long) fetch.length - request.transferLength;
    }

    private void schedule(Fetch fetch, long psn, int packets) {
        fetch.pendingPsn = fetch.runPsn = psn;
        fetch.pendingEndPsn = psn + packets;
        fetchesPending = true;
    }

    private Fetch at(long index) {
        return fetches[(int) (index % fetches.length)];
    }

    void transmit() {
        if (fetchesPending && !transmitFetches()) {
            return;
        }
        if (syndrome != NOTHING) {
            begin(Opcode.ACKNOWLEDGE, syndromePsn, msn).syndrome = syndrome == Syndrome.ACK ? grant() : syndrome;
            if (queuePair.wasSent(writer.send(parameters.peer()))) {
                syndrome = NOTHING;
            }
        }
    }

    private boolean transmitFetches() {
        int budget = PACKETS_PER_TURN;
        for (long index = count; index < count + fetches.length; index++) {
            for (Fetch fetch = at(index); fetch.isPending(); budget--) {
                if (budget == 0) {
                    queuePair.resumeSoon();
                    return false;
                }
                if (!(fetch.atomic ? sendOriginal(fetch) : sendData(fetch))) {
                    return false;
                }
                fetch.pendingPsn++;
            }
        }
        fetchesPending = false;
        return true;
    }

    private boolean sendOriginal(Fetch fetch) {
        begin(Opcode.ATOMIC_ACKNOWLEDGE, fetch.pendingPsn, fetch.msn).original = fetch.original;
        return queuePair.wasSent(writer.send(parameters.peer()));
    }

    private boolean sendData(Fetch fetch) {
        try {
            return sendFromRegion(fetch);
        } catch (InternalError fault) {
            MappedFiles.logFault(fault);
            onRegionClosed(fetch);
            return true;
        }
    }

    private boolean sendFromRegion(Fetch fetch) {
        int bytes = Math.min(fetch.pendingBytes, parameters.mtu());
        SoftRegion region =
                queuePair.config.domain().grant(fetch.key, fetch.pendingAddress, bytes, MemoryRegion.REMOTE_READ);
        if (region == null && bytes > 0) {
            onRegionClosed(fetch);
            return true;
        }
        int opcode = RequestPackets.opcode(
                SendList.READ, fetch.pendingPsn == fetch.runPsn, fetch.pendingPsn + 1 == fetch.pendingEndPsn);
        begin(opcode, fetch.pendingPsn, fetch.msn);
        if (!queuePair.wasSent(
                region == null
                        ? writer.send(parameters.peer())
                        : writer.send(parameters.peer(), region, region.offsetOf(fetch.pendingAddress), bytes))) {
            return false;
        }
        if (fetch.pendingPsn >= fetch.unsentPsn) {
            fetch.unsentPsn = fetch.pendingPsn + 1;
            queuePair.config.domain().read.add(bytes);
        }
        fetch.pendingAddress += bytes;
        fetch.pendingBytes -= bytes;
        return true;
    }

    /**
     * A peer that still waits for this READ fails on the NAK. One that has it already, as when the request was a late
     * duplicate, takes the NAK as stale, so the queue pair is not failed here.
     */
    private void onRegionClosed(Fetch fetch) {
        begin(Opcode.ACKNOWLEDGE, fetch.pendingPsn, fetch.msn).syndrome = Syndrome.ACCESS_ERROR;
        writer.send(parameters.peer());
        fetch.pendingEndPsn = fetch.pendingPsn;
    }

    private TransportHeaders begin(int opcode, long psn, int messages) {
        TransportHeaders headers = writer.begin(opcode, parameters.remoteQp(), psn);
        headers.syndrome = grant();
        headers.msn = messages;
        return headers;
    }

    /** Between soft adapters the credits of an ack count packets, and are the peer's share of our socket. */
    private int grant() {
        return parameters.soft() ? Syndrome.ackWith(share.claim()) : Syndrome.UNLIMITED;
    }
}
