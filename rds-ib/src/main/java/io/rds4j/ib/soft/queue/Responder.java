package io.rds4j.ib.soft.queue;

import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.soft.engine.ConnectionParameters;
import io.rds4j.ib.soft.engine.PacketReader;
import io.rds4j.ib.soft.engine.Psn;
import io.rds4j.ib.soft.engine.SocketShares;
import io.rds4j.ib.soft.engine.SoftDomain;
import io.rds4j.ib.soft.engine.SoftRegion;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.MemoryRegion;
import org.jspecify.annotations.Nullable;

/** Carries out a peer's requests, each once and in order. It checks a packet in full before it touches memory. */
final class Responder {
    private static final long LONGEST_TRANSFER = 1L << 31;

    private enum Message {
        NONE,
        SEND,
        WRITE
    }

    final PendingResponses responses;

    private final ReliableQueuePair queuePair;
    private final PostedReceives receives;
    private final SoftDomain domain;
    private final ConnectionParameters parameters;
    private long expected;

    /** Whether the packet that is due has been asked for, so that those after it are dropped in silence. */
    private boolean nakked;

    /** The fatal NAK, once there has been one. */
    private int refusal;

    // The message that has begun: how much has come, and for a WRITE where it goes and how long it is.
    private Message message = Message.NONE;
    private int received;
    private long writeAddress;
    private int writeKey;
    private long writeLength;

    Responder(ReliableQueuePair queuePair, ConnectionParameters parameters, SocketShares.Share share) {
        this.queuePair = queuePair;
        this.parameters = parameters;
        receives = queuePair.receives;
        domain = queuePair.config.domain();
        expected = parameters.receivePsn();
        responses = new PendingResponses(queuePair, parameters, share);
    }

    /** Returns whether this packet is the one that is due, and would be the first to get "not ready". */
    boolean lacksReceiveFor(TransportHeaders headers) {
        return receives.isEmpty()
                && !nakked
                && needsReceive(headers.opcode)
                && Psn.widen(headers.psn, expected) == expected;
    }

    private static boolean needsReceive(int opcode) {
        return Opcode.isSend(opcode) ? Opcode.startsMessage(opcode) : Opcode.hasImmediate(opcode);
    }

    @Nullable
    DropReason onRequest(PacketReader packet) {
        long psn = Psn.widen(packet.headers.psn, expected);
        // After a refusal it still repeats its answers, so that the peer learns the true cause despite losses.
        if (queuePair.hasFailed() && refusal == 0) {
            return DropReason.NO_SUCH_QUEUE_PAIR;
        }
        if (psn < expected) {
            onDuplicate(packet.headers, psn);
        } else if (refusal != 0) {
            responses.nak(refusal, expected);
        } else if (psn == expected) {
            nakked = false;
            execute(packet);
        } else if (!nakked) {
            nakked = true;
            responses.nak(Syndrome.SEQUENCE_ERROR, expected);
        }
        return null;
    }

    private void onDuplicate(TransportHeaders headers, long psn) {
        if (Opcode.isSend(headers.opcode) || Opcode.isWrite(headers.opcode)) {
            responses.ack(expected - 1);
        } else {
            responses.repeat(headers, psn);
        }
    }

    private void execute(PacketReader packet) {
        int opcode = packet.headers.opcode;
        Message kind = Opcode.isSend(opcode) ? Message.SEND : Opcode.isWrite(opcode) ? Message.WRITE : Message.NONE;
        boolean starts = kind == Message.NONE || Opcode.startsMessage(opcode);
        if (message != (starts ? Message.NONE : kind)) {
            refuse(Syndrome.INVALID_REQUEST, "a packet that does not fit its message");
        } else if (kind == Message.NONE) {
            fetch(packet.headers);
        } else if (needsReceive(opcode) && receives.isEmpty()) {
            nakked = true;
            responses.nak(Syndrome.NOT_READY | queuePair.rnrCode, expected);
        } else if (!hasRightSize(packet.headers)) {
            refuse(Syndrome.INVALID_REQUEST, "a packet of the wrong size");
        } else if (kind == Message.SEND ? takeSend(packet) : takeWrite(packet)) {
            onTaken(kind, packet.headers);
        }
    }

    private boolean hasRightSize(TransportHeaders headers) {
        int least =
                !Opcode.endsMessage(headers.opcode) ? parameters.mtu() : Opcode.startsMessage(headers.opcode) ? 0 : 1;
        return headers.payloadLength >= least && headers.payloadLength <= parameters.mtu();
    }

    private boolean takeSend(PacketReader packet) {
        SoftRegion memory = receives.memory();
        if (Opcode.hasInvalidate(packet.headers.opcode)) {
            // As on other devices, a region that was registered by a call can be ended only by one.
            refuse(Syndrome.INVALID_REQUEST, "a SEND that invalidates a key");
        } else if (packet.headers.payloadLength > receives.capacity() - received) {
            failReceive(Syndrome.INVALID_REQUEST, CompletionStatus.LOCAL_LENGTH_ERROR);
        } else if (memory == null) {
            failReceive(Syndrome.OPERATIONAL_ERROR, CompletionStatus.LOCAL_PROTECTION_ERROR);
        } else {
            packet.copyPayload(memory, receives.offset() + received);
            return true;
        }
        return false;
    }

    private boolean takeWrite(PacketReader packet) {
        TransportHeaders headers = packet.headers;
        if (Opcode.startsMessage(headers.opcode)) {
            writeAddress = headers.remoteAddress;
            writeKey = headers.remoteKey;
            writeLength = Integer.toUnsignedLong(headers.transferLength);
        }
        long after = writeLength - received - headers.payloadLength;
        if (writeLength > LONGEST_TRANSFER || (Opcode.endsMessage(headers.opcode) ? after != 0 : after <= 0)) {
            refuse(Syndrome.INVALID_REQUEST, "a WRITE whose packets do not add up to its length");
            return false;
        }
        if (writeLength > 0) {
            SoftRegion region = domain.grant(writeKey, writeAddress, writeLength, MemoryRegion.REMOTE_WRITE);
            if (region == null) {
                refuse(Syndrome.ACCESS_ERROR, "a WRITE with a wrong key, range or right");
                return false;
            }
            if (!packet.tryCopyPayload(region, region.offsetOf(writeAddress) + received)) {
                refuse(Syndrome.ACCESS_ERROR, "a WRITE to a mapped file that has shrunk or is full");
                return false;
            }
            domain.written.add(headers.payloadLength);
        }
        return true;
    }

    private void onTaken(Message kind, TransportHeaders headers) {
        received += headers.payloadLength;
        message = kind;
        if (Opcode.endsMessage(headers.opcode)) {
            if (kind == Message.SEND || Opcode.hasImmediate(headers.opcode)) {
                receives.complete(received, headers);
                if (queuePair.config.completions().isOverrun()) {
                    refuse(Syndrome.OPERATIONAL_ERROR, "a message for which the completion queue had no room");
                    return;
                }
            }
            message = Message.NONE;
            received = 0;
            responses.countMessage();
        }
        responses.onTaken(expected++, headers.ackRequest);
    }

    private void fetch(TransportHeaders headers) {
        if (!responses.hasCapacity()) {
            refuse(Syndrome.INVALID_REQUEST, "more READs and atomics at once than were agreed");
        } else if (headers.opcode == Opcode.READ_REQUEST) {
            read(headers);
        } else if (headers.opcode == Opcode.COMPARE_AND_SWAP || headers.opcode == Opcode.FETCH_AND_ADD) {
            atomic(headers);
        } else {
            refuse(Syndrome.INVALID_REQUEST, "an operation that the soft adapter lacks");
        }
    }

    private void read(TransportHeaders headers) {
        long length = Integer.toUnsignedLong(headers.transferLength);
        if (length > LONGEST_TRANSFER) {
            refuse(Syndrome.INVALID_REQUEST, "a READ of over 2 GiB");
        } else if (length > 0
                && domain.grant(headers.remoteKey, headers.remoteAddress, length, MemoryRegion.REMOTE_READ) == null) {
            refuse(Syndrome.ACCESS_ERROR, "a READ with a wrong key, range or right");
        } else {
            responses.addRead(expected, headers);
            expected += parameters.packets(length);
        }
    }

    private void atomic(TransportHeaders headers) {
        SoftRegion region =
                domain.grant(headers.remoteKey, headers.remoteAddress, Long.BYTES, MemoryRegion.REMOTE_ATOMIC);
        if (headers.remoteAddress % Long.BYTES != 0) {
            refuse(Syndrome.INVALID_REQUEST, "an atomic on an unaligned word");
        } else if (region == null) {
            refuse(Syndrome.ACCESS_ERROR, "an atomic with a wrong key, range or right");
        } else {
            int offset = region.offsetOf(headers.remoteAddress);
            responses.addAtomic(
                    expected++,
                    headers.opcode == Opcode.FETCH_AND_ADD
                            ? region.fetchAndAdd(offset, headers.swapOrAdd)
                            : region.compareAndSwap(offset, headers.compare, headers.swapOrAdd));
        }
    }

    private void refuse(int syndrome, String what) {
        refusal = syndrome;
        responses.nak(syndrome, expected);
        queuePair.failAndReport("the peer sent " + what);
    }

    private void failReceive(int syndrome, int status) {
        refusal = syndrome;
        responses.nak(syndrome, expected);
        receives.fail(status);
        queuePair.fail();
    }
}
