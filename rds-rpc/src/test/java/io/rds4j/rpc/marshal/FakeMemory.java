package io.rds4j.rpc.marshal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.IntUnaryOperator;

/** Stands in for a client's memory and for a server's RDMA. It fails a test at any access that a device would refuse. */
final class FakeMemory implements LocalMemory, RemoteMemory {
    /** Every READ and WRITE so far. */
    final List<Segment> issued = new ArrayList<>();

    /** The segments to give out first. */
    final Queue<Segment> script = new ArrayDeque<>();

    /** Gives a segment's length from the bytes that are left. */
    IntUnaryOperator cutter = left -> left;

    int exposuresLeft = Integer.MAX_VALUE;
    boolean readsFail;
    long allocated;

    private final Map<Integer, Region> regions = new HashMap<>();
    private final Set<ByteBuffer> lent = Collections.newSetFromMap(new IdentityHashMap<>());
    private final Set<ByteBuffer> exposed = Collections.newSetFromMap(new IdentityHashMap<>());
    private final List<ByteBuffer> pooled = new ArrayList<>();
    private int handles;

    private record Region(long address, ByteBuffer bytes, boolean writable) {}

    /** Exposes bytes permanently. */
    Segment readable(byte[] bytes) {
        return add(next(bytes.length), ByteBuffer.wrap(bytes), false);
    }

    Segment add(Segment segment, ByteBuffer bytes, boolean writable) {
        regions.put(segment.handle(), new Region(segment.offset(), bytes, writable));
        return segment;
    }

    int liveHandles() {
        return regions.size();
    }

    int lentBuffers() {
        return lent.size() + pooled.size();
    }

    @Override
    public ByteBuffer allocate(int length) {
        return lend(length, lent);
    }

    @Override
    public ByteBuffer allocatePooled(int length) {
        return lend(length, pooled);
    }

    @Override
    public void freeAll() {
        free(lent);
    }

    @Override
    public void freePooled() {
        free(pooled);
    }

    private ByteBuffer lend(int length, Collection<ByteBuffer> owner) {
        byte[] junk = new byte[length + 8];
        Arrays.fill(junk, (byte) 0xA5);
        ByteBuffer buffer = ByteBuffer.wrap(junk, 0, length);
        owner.add(buffer);
        allocated += length;
        return buffer;
    }

    private void free(Collection<ByteBuffer> buffers) {
        for (ByteBuffer buffer : buffers) {
            assertFalse(exposed.contains(buffer), "freed while exposed");
            buffer.put(0, new byte[buffer.limit()]); // So that a later use shows.
        }
        buffers.clear();
    }

    @Override
    public Exposure expose(ByteBuffer buffer, boolean writable) throws IOException {
        assertTrue(buffer.hasRemaining() && (buffer.isDirect() || lent.contains(buffer)), "cannot be registered");
        if (exposuresLeft-- <= 0) throw new IOException("out of handles");
        List<Segment> segments = new ArrayList<>();
        for (int at = buffer.position(); at < buffer.limit(); ) {
            Segment segment = script.isEmpty() ? next(cutter.applyAsInt(buffer.limit() - at)) : script.remove();
            segments.add(add(segment, buffer.slice(at, segment.length()), writable));
            at += segment.length();
        }
        exposed.add(buffer);
        return new Exposure(segments, () -> {
            segments.forEach(segment -> assertNotNull(regions.remove(segment.handle()), "revoked twice"));
            exposed.remove(buffer);
        });
    }

    @Override
    public void read(List<Transfer> transfers) throws IOException {
        if (readsFail) throw new IOException("the READ failed");
        transfers.forEach(transfer -> transfer.local().put(reach(transfer, false)));
    }

    @Override
    public void write(List<Transfer> transfers) {
        transfers.forEach(transfer -> reach(transfer, true).put(transfer.local()));
    }

    private ByteBuffer reach(Transfer transfer, boolean writing) {
        Segment segment = transfer.remote();
        Region region = regions.get(segment.handle());
        assertNotNull(region, "no such handle");
        assertEquals(writing, region.writable, "access");
        assertTrue(segment.length() > 0 && segment.length() == transfer.local().remaining(), "length");
        issued.add(segment);
        return region.bytes.slice(Math.toIntExact(segment.offset() - region.address), segment.length());
    }

    private Segment next(int length) {
        return new Segment(++handles, length, (long) handles << 32);
    }
}
