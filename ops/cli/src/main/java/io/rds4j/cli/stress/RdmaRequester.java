package io.rds4j.cli.stress;

import io.rds4j.ControlMessage.RdmaDest;
import io.rds4j.ControlMessage.RdmaMap;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.SendStatus;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.Patterns;
import io.rds4j.cli.stress.wire.StressException;
import io.rds4j.cli.stress.wire.StressHeader;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Offers a task's memory with its requests, and takes it back at their acks. */
final class RdmaRequester {
    private static final class Slot {
        final long address;
        final ByteBuffer buffer;

        @Nullable
        Region region;

        /** The region of the request before, which a read that is not fenced may still be using. */
        @Nullable
        Region retired;

        Slot(RdmaMemory memory) throws StressException {
            address = memory.nextAddress();
            buffer = memory.take();
        }
    }

    private final RdsSocket socket;
    private final Options options;
    private final StressReport report;
    private final ByteBuffer request;
    private final Slot[] slots;
    private final Set<RegionOption> rights;
    private final OutgoingMessage message;

    RdmaRequester(StressSide side, RdsSocket socket, ByteBuffer request, RdmaMemory memory, StressReport report)
            throws StressException {
        this.socket = socket;
        this.request = request;
        this.report = report;
        options = side.options();
        message = new OutgoingMessage(request).timeout(Duration.ZERO);
        rights = options.has(Field.USE_ONCE)
                ? Set.of(RegionOption.READ, RegionOption.WRITE, RegionOption.USE_ONCE)
                : Set.of(RegionOption.READ, RegionOption.WRITE);
        boolean needed = options.has(Field.RDMA_BYTES) && side.sendsRequests();
        slots = new Slot[needed ? options.get(Field.TASKS) * options.get(Field.DEPTH) : 0];
        for (int i = 0; i < slots.length; i++) {
            slots[i] = new Slot(memory);
        }
    }

    /** Sends the pair's next request. Returns false if the socket refuses it for now. */
    boolean send(Pair pair, RdsAddress to) throws RdsException {
        Slot slot = slot(pair, pair.requestSlot());
        Transfer transfer = pair.nextTransfer(slot.address);
        if (options.has(Field.VERIFY) && transfer.op() == StressHeader.READ) {
            Patterns.fill(slot.buffer, options.get(Field.RDMA_BYTES), transfer.pattern());
        }
        Region region = slot.region;
        if (region == null && options.has(Field.GET_MR)) {
            slot.region = region = socket.getRegion(slot.buffer, rights.toArray(RegionOption[]::new));
            report.onRegion(region.cookie().value(), System.nanoTime());
        }
        long headerCookie =
                region != null && options.has(Field.GET_MR) ? region.cookie().value() : 0;
        pair.writeRequest(request, transfer.withCookie(headerCookie));
        message.to(to).with(region == null ? new RdmaMap(slot.buffer, rights) : new RdmaDest(region.cookie()));
        long start = System.nanoTime();
        if (socket.sendmsg(message) != SendStatus.QUEUED) {
            return false;
        }
        report.tally.sendNanos += System.nanoTime() - start;
        if (region == null) {
            slot.region = region = message.region();
            report.onRegion(region.cookie().value(), start);
        }
        pair.onRequestSent(transfer.withCookie(region.cookie().value()), start);
        return true;
    }

    void onAck(Pair pair, int index) throws StressException {
        Transfer transfer = pair.askedTransfer(index);
        Slot slot = slot(pair, index);
        int bytes = options.get(Field.RDMA_BYTES);
        if (transfer.op() == StressHeader.READ) {
            report.tally.rdmaBytesOut += bytes;
        } else {
            report.tally.rdmaBytesIn += bytes;
            if (options.has(Field.VERIFY)) {
                Patterns.check(slot.buffer, transfer.pattern(), options, "the RDMA data that the peer wrote");
            }
        }
        if (options.has(Field.CACHE_REGIONS)) {
            return;
        }
        // A kernel's ack can overtake a read with no fence, but that read ends before the slot's next ack is sent.
        Region ended = options.has(Field.FENCE) ? slot.region : slot.retired;
        slot.retired = slot.region;
        slot.region = null;
        if (ended != null && !options.has(Field.USE_ONCE)) {
            ended.close();
        }
    }

    private Slot slot(Pair pair, int index) {
        return slots[pair.remoteTask * options.get(Field.DEPTH) + index];
    }
}
