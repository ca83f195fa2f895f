package io.rds4j.core.send;

import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.flow.SendShares;
import io.rds4j.core.flow.Standing;
import io.rds4j.core.wire.Credit;

/**
 * Decides whether a lane takes a datagram, and where it goes. It asks the port, then the socket, then the node. After a refusal
 * the flow is on the list of whatever it waits for. Under the queue's lock.
 */
final class Admission {
    enum Verdict {
        TO_LOG(SendStatus.QUEUED),
        DEFERRED(SendStatus.QUEUED),
        FULL(SendStatus.FULL),
        CONGESTED(SendStatus.CONGESTED);

        final SendStatus status;

        Verdict(SendStatus status) {
            this.status = status;
        }
    }

    private final SendQueue queue;
    private final SendShares shares;

    Admission(SendQueue queue, SendShares shares) {
        this.queue = queue;
        this.shares = shares;
    }

    /** Judges a datagram. {@code uncharged} is what the flow has queued and its account has not been charged yet. */
    Verdict judge(Flow flow, long uncharged, int length, Envelope envelope) {
        int charge = length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        boolean congested = flow.port.isCongested();
        if (!flow.port.covers(charge) || congested || flow.queue.isStalled()) {
            return judgeDeferred(flow, uncharged, length, envelope, congested);
        }
        flow.setStalled(false);
        if (!flow.account.hasAmpleRoom(flow.pendingBytes, uncharged, charge)
                && !fitsSocket(flow, uncharged, charge, envelope.eager())) {
            onSocketFull(flow);
            return Verdict.FULL; // It has datagrams pending, whose acks will wake it.
        }
        int size = flow.queue.log.nextChunkSize(length);
        return size == 0 ? Verdict.TO_LOG : judgeChunk(flow, size, charge);
    }

    /** Other destinations that hold the room may have stalled unnoticed. */
    private void onSocketFull(Flow flow) {
        if (flow.account.isSharedWithOthers(flow.pendingBytes)) {
            flow.account.onCrowdedOut(flow);
            shares.onPressure();
        }
    }

    private Verdict judgeChunk(Flow flow, int size, int charge) {
        if (fitsNode(flow, size, charge)) {
            return Verdict.TO_LOG;
        }
        shares.onPressure();
        flow.port.blocked.add(flow.blocked);
        shares.forRoom.add(flow.forRoom);
        return fitsNode(flow, size, charge) ? Verdict.TO_LOG : Verdict.FULL;
    }

    private boolean fitsSocket(Flow flow, long uncharged, int charge, boolean eager) {
        SendAccount account = flow.account;
        long window = eager ? Long.MAX_VALUE : queue.progress.pathBytes();
        return account.admits(Standing.UNPROVEN, flow.pendingBytes, uncharged, charge, window)
                || ((eager || isVouchedFor(charge))
                        && account.admits(Standing.MOVING, flow.pendingBytes, uncharged, charge, window));
    }

    private boolean fitsNode(Flow flow, int size, int charge) {
        long held = queue.logChunks.bytes();
        if (held == 0 && charge <= Credit.INITIAL_BYTES) {
            return shares.admits(Standing.MOVING, 0, size); // Too little to matter, even if every peer is dead.
        }
        return shares.admits(Standing.UNPROVEN, held, size)
                || (shares.admits(Standing.MOVING, held, size)
                        && (isVouchedFor(charge) || (queue.log.isEmpty() && queue.ports.probe(flow.port))));
    }

    private boolean isVouchedFor(int charge) {
        return queue.progress.vouchesFor(queue.inFlight + charge);
    }

    private Verdict judgeDeferred(Flow flow, long uncharged, int length, Envelope envelope, boolean congested) {
        RemotePort port = flow.port;
        boolean awaitsCredit = !congested && !queue.isStalled();
        Standing standing = awaitsCredit && queue.ports.expectsCredit(port) ? Standing.UNPROVEN : Standing.STALLED;
        // An operation's datagram must be in the send log. A flow's only datagram goes there without credit.
        boolean waitsWithSender = awaitsCredit
                && flow.pendingBytes > 0
                && (!envelope.operations().isEmpty() || (standing == Standing.STALLED && port.tracked));
        if (!envelope.eager() && (congested || waitsWithSender)) {
            return refuse(flow, length, congested);
        }
        flow.setStalled(standing == Standing.STALLED);
        if (!fitsDeferred(flow, uncharged, length, standing, envelope.eager())) {
            shares.forStalledRoom.add(flow.forStalledRoom);
            if (!fitsDeferred(flow, uncharged, length, standing, envelope.eager())) {
                return refuse(flow, length, congested);
            }
        }
        return envelope.operations().isEmpty() ? Verdict.DEFERRED : Verdict.TO_LOG;
    }

    private boolean fitsDeferred(Flow flow, long uncharged, int length, Standing standing, boolean eager) {
        int charge = length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
        long pending = flow.pendingBytes + queue.bytesAhead(flow);
        if (!(standing == Standing.STALLED
                ? flow.account.admits(standing, pending, uncharged, charge, 0)
                : fitsSocket(flow, uncharged, charge, eager))) {
            return false;
        }
        int size = flow.deferredLog().nextChunkSize(length);
        long held = queue.deferredChunks.bytes() + queue.logChunks.stalledBytes();
        return size == 0 || shares.admitsDeferred(standing, pending == 0, held, size);
    }

    private Verdict refuse(Flow flow, int length, boolean congested) {
        flow.port.blocked.add(flow.blocked);
        if (congested) {
            return Verdict.CONGESTED;
        }
        if (!queue.isStalled()) {
            onSocketFull(flow);
            if (flow.port.deferring.isEmpty()) {
                queue.ports.ask(flow.port, length + RdsSocket.DATAGRAM_OVERHEAD_BYTES);
            }
        }
        return Verdict.FULL;
    }
}
