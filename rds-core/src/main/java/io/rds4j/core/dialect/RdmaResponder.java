package io.rds4j.core.dialect;

import io.rds4j.Counter;
import io.rds4j.RegionOption;
import io.rds4j.core.concurrent.BriefLock;
import io.rds4j.core.concurrent.MappedFiles;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.rdma.CoreRegion;
import io.rds4j.core.rdma.RegionTable;
import io.rds4j.core.transport.Atomic;
import io.rds4j.core.transport.RdmaChannel;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Carries out a peer's operations as their frames come. A read's bytes are fetched only when the link has room, so a
 * queued answer holds no buffer.
 */
final class RdmaResponder {
    /** The answer to one operation: a read's bytes, and then the result. Once queued, only the transmitter uses it. */
    private static final class Answer {
        boolean done;
        long oldValue;

        @Nullable
        CoreRegion region;

        long address;
        long bytesLeft;
    }

    private final BriefLock lock;
    private final RegionTable regions;
    private final Counters counters;

    /** Guarded by the queue's lock. */
    private final ArrayDeque<Answer> answers = new ArrayDeque<>(0);

    private boolean writeRefused;

    RdmaResponder(BriefLock queueLock, RegionTable regions, Counters counters) {
        this.lock = queueLock;
        this.regions = regions;
        this.counters = counters;
    }

    /** Handles a request's frame. Returns false if it is the last frame of a refused write or atomic. */
    boolean onRequest(int type, ByteBuffer buffer, int at) throws ProtocolViolation {
        int key = (int) Control.field(buffer, at, 0);
        long address = Control.field(buffer, at, 1);
        long first = Control.field(buffer, at, 2);
        Answer answer = new Answer();
        if (type == Control.READ) {
            answer.region = regions.grant(key, RegionOption.READ, address, first);
            answer.done = answer.region != null;
            answer.address = address;
            answer.bytesLeft = first;
        } else if (type == Control.WRITE) {
            if (!write(key, address, first, buffer, at)) {
                return true;
            }
            answer.done = !writeRefused;
            writeRefused = false;
        } else {
            long second = Control.field(buffer, at, 3);
            Atomic change = type == Control.ADD
                    ? new Atomic.Add(first, second)
                    : new Atomic.Swap(first, second, Control.field(buffer, at, 4), Control.field(buffer, at, 5));
            OptionalLong old = regions.update(new RdmaRequest.Update(key, address, change));
            answer.done = old.isPresent();
            answer.oldValue = old.orElse(0);
        }
        boolean goesOn = answer.done || type == Control.READ;
        if (!lock.get(() -> answers.size() < RdmaChannel.MAX_IN_FLIGHT && answers.add(answer))) {
            throw new ProtocolViolation(
                    "the peer has more than " + RdmaChannel.MAX_IN_FLIGHT + " RDMA operations in flight");
        }
        return goesOn;
    }

    /** Stores a piece, and returns whether it is the last. Each checks all the rest, so a bad range stores nothing. */
    private boolean write(int key, long address, long bytesLeft, ByteBuffer buffer, int at) throws ProtocolViolation {
        int count = Control.dataBytes(buffer, at, Control.WRITE_FIELDS);
        if (count > bytesLeft) {
            throw new ProtocolViolation("a piece of an RDMA write is longer than the write");
        }
        CoreRegion region = writeRefused ? null : regions.grant(key, RegionOption.WRITE, address, bytesLeft);
        if (region != null && region.enter()) {
            try {
                region.slice(address, count).put(0, buffer, at + Control.frameBytes(Control.WRITE_FIELDS), count);
                MappedFiles.raiseFault();
                counters.add(Counter.REGION_BYTES_WRITTEN, count);
            } finally {
                region.leave();
            }
        } else {
            writeRefused = true;
        }
        return count == bytesLeft;
    }

    boolean hasWork() {
        return !answers.isEmpty();
    }

    void put(RdmaFrameWriter out) {
        for (Answer answer; out.hasRoom() && (answer = oldest()) != null; ) {
            answer.done &= !out.takeSpoiled();
            if (answer.done && answer.region != null && answer.bytesLeft > 0) {
                putData(out, answer, answer.region);
            } else {
                lock.run(answers::removeFirst);
                out.put(Control.RESULT, 0, answer.done ? Control.DONE : Control.DENIED, answer.oldValue);
            }
        }
    }

    private @Nullable Answer oldest() {
        lock.lock();
        try {
            return answers.peekFirst();
        } finally {
            lock.unlock();
        }
    }

    private void putData(RdmaFrameWriter out, Answer answer, CoreRegion region) {
        if (!region.enter()) {
            answer.done = false;
            return;
        }
        try {
            boolean uncopied = answer.bytesLeft >= RdmaFrameWriter.LEAST_UNCOPIED_BYTES;
            int count = out.fit(0, answer.bytesLeft, uncopied);
            ByteBuffer data = region.slice(answer.address, count);
            answer.address += count;
            answer.bytesLeft -= count;
            counters.add(Counter.REGION_BYTES_READ, count);
            out.put(Control.DATA, count);
            if (uncopied) {
                out.attach(data, region);
            } else {
                out.copy(data);
            }
        } finally {
            region.leave();
        }
    }
}
