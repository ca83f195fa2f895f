package io.rds4j.cli.stress;

import io.rds4j.ControlMessage.RdmaArgs;
import io.rds4j.ControlMessage.RdmaStatus;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaFlag;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.Patterns;
import io.rds4j.cli.stress.wire.StressException;
import io.rds4j.cli.stress.wire.StressHeader;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Set;

/** Reads and writes the peer's memory along with a task's acks. */
final class StressTransfers {
    /** No FENCE: our read's datagram always waits for it, which is all that the kernel's flag asks for. */
    private static final Set<RdmaFlag> FLAGS = Set.of(RdmaFlag.NOTIFY);

    private static final class Slot {
        /** The parts of one buffer. Only the first has a pattern. */
        final List<ByteBuffer> parts;

        Transfer running = Transfer.NONE;

        Slot(ByteBuffer buffer, int partBytes) {
            ByteBuffer[] slices = new ByteBuffer[buffer.capacity() / partBytes];
            for (int i = 0; i < slices.length; i++) {
                slices[i] = buffer.slice(i * partBytes, partBytes);
            }
            parts = List.of(slices);
        }
    }

    private final RdsSocket socket;
    private final Options options;
    private final Tally tally;
    private final int depth;
    private final int bytes;
    private final boolean verify;
    private final Slot[] slots;
    private final OutgoingMessage message;

    StressTransfers(StressSide side, RdsSocket socket, ByteBuffer ack, RdmaMemory memory, Tally tally)
            throws StressException {
        this.socket = socket;
        this.tally = tally;
        options = side.options();
        depth = options.get(Field.DEPTH);
        bytes = options.get(Field.RDMA_BYTES);
        verify = options.has(Field.VERIFY);
        message = new OutgoingMessage(ack).timeout(Duration.ZERO);
        slots = new Slot[bytes > 0 && side.getsRequests() ? options.get(Field.TASKS) * depth : 0];
        for (int i = 0; i < slots.length; i++) {
            slots[i] = new Slot(memory.take(), bytes);
        }
    }

    /** Returns whether the next ack must wait, since its slot's last RDMA has not ended. */
    boolean isBusy(Pair pair) {
        return slots[token(pair)].running.exists();
    }

    /** Sends the ack that is written, with its RDMA. Returns false if the socket refuses it for now. */
    boolean send(Pair pair, RdsAddress to) throws RdsException {
        Transfer transfer = pair.owedTransfer();
        Slot slot = slots[token(pair)];
        slot.parts.forEach(ByteBuffer::clear);
        boolean write = transfer.op() == StressHeader.WRITE;
        if (verify && write) {
            Patterns.fill(slot.parts.get(0), bytes, transfer.pattern());
        }
        RdmaArgs operation = new RdmaArgs(
                write ? RdmaArgs.Direction.WRITE : RdmaArgs.Direction.READ,
                new RdmaCookie(transfer.cookie()),
                transfer.offset(),
                slot.parts,
                token(pair),
                FLAGS);
        if (socket.sendmsg(message.to(to).with(operation)) != SendStatus.QUEUED) {
            return false;
        }
        slot.running = transfer;
        return true;
    }

    /** Frees the operation's slot, and returns the remote task that it served. */
    int onStatus(RdmaStatus status) throws StressException {
        Slot slot = slots[(int) status.token()];
        Transfer transfer = slot.running;
        slot.running = Transfer.NONE;
        if (status.outcome() != RdmaOutcome.SUCCESS) {
            throw new StressException.Loss("an RDMA " + (transfer.op() == StressHeader.READ ? "read" : "write")
                    + " with cookie 0x" + Long.toHexString(transfer.cookie()) + " ended as " + status.outcome());
        }
        if (transfer.op() == StressHeader.WRITE) {
            tally.rdmaBytesOut += bytes;
        } else {
            tally.rdmaBytesIn += bytes;
            if (verify) {
                Patterns.check(
                        slot.parts.get(0).clear(), transfer.pattern(), options, "the RDMA data read from the peer");
            }
        }
        return (int) status.token() / depth;
    }

    private int token(Pair pair) {
        return pair.remoteTask * depth + pair.ackSlot();
    }
}
