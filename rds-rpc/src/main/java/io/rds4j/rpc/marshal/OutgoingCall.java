package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.RdmaChunk;
import io.rds4j.rpc.chunk.ReadSegment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.marshal.ChunkEncoder.Moved;
import io.rds4j.rpc.xdr.XdrSize;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A client's side of one call. The order is {@link #encoder}, {@link #offerResult}, {@link #expect}, {@link #writeTo},
 * {@link #reply}, and {@link #close} however it ends. One thread may use it at a time.
 */
public final class OutgoingCall implements AutoCloseable {
    /** The most write chunks to offer in staging memory. */
    private static final int MAX_STAGED_RESULTS = 8;

    private static final XdrSize NO_RESULT = XdrSize.of(0);

    private final int xid;
    private final ChunkLimits limits;

    private @Nullable ChunkEncoder message;
    private List<ResultSlot> results = List.of();
    private int replyHeaderBytes;
    private XdrSize resultSize = NO_RESULT;

    // What the latest writeTo offered.
    private @Nullable LocalMemory memory;
    private @Nullable ExposedMemory exposures;
    private List<RdmaChunk> writes = List.of();
    private @Nullable RdmaChunk replyChunk;
    private List<ByteBuffer> replyBuffer = List.of();
    private boolean inPlace;
    private boolean exposesCallers;

    public OutgoingCall(int xid, ChunkLimits limits) {
        this.xid = xid;
        this.limits = limits;
    }

    /** Starts the RPC message, whose first word is the xid. {@code inlineLimit} is the size of the largest SEND. */
    public ChunkEncoder encoder(int inlineLimit) {
        message = ChunkEncoder.forCall(limits, inlineLimit - TransportHeader.MIN_BYTES);
        return message;
    }

    /** Names the memory for the next bulk result: the buffer's remaining bytes. Its position stays. */
    public void offerResult(ByteBuffer buffer) {
        if (buffer.isReadOnly()) {
            throw new IllegalArgumentException("a result buffer is read-only");
        }
        if (results.size() == ChunkLimits.MAX_CHUNKS) {
            throw new IllegalArgumentException("a call takes buffers for up to " + ChunkLimits.MAX_CHUNKS + " results");
        }
        int length = Math.min(buffer.remaining(), limits.maxMessage());
        addResult(new ResultSlot(length == 0 ? null : buffer.slice(buffer.position(), length), length));
    }

    /** States the largest reply: its RPC header, and its results. */
    public void expect(int headerBytes, XdrSize size) {
        replyHeaderBytes = headerBytes;
        resultSize = size;
    }

    /**
     * Exposes the call's memory and puts its SEND in a buffer, whose remaining bytes are the inline limit. Doing so again,
     * as after a reconnect, first revokes the old handles. If it throws, nothing stays exposed.
     *
     * @param replyLimit the largest SEND that can come back
     */
    public void writeTo(ByteBuffer send, int credits, int replyLimit, LocalMemory local) throws IOException {
        close();
        memory = local;
        try {
            long directBytes = directBytes();
            inPlace = directBytes == 0 || local.exposesInPlace(directBytes);
            exposesCallers = inPlace && directBytes > 0;
            if (!local.fetchesReplies()) {
                offerForReply(replyLimit);
            } else if (exposesCallers) {
                offerSlots(slot -> slot.directBytes() > 0);
            }
            writeCall(Objects.requireNonNull(message), send, credits);
        } catch (IOException | RuntimeException | Error e) {
            close();
            throw e;
        }
    }

    private long directBytes() {
        long bytes = 0;
        List<Moved> moved = Objects.requireNonNull(message).moved();
        for (int i = 0; i < moved.size(); i++) {
            bytes += moved.get(i).bytes().isDirect() ? moved.get(i).bytes().remaining() : 0;
        }
        for (int i = 0; i < results.size(); i++) {
            bytes += results.get(i).directBytes();
        }
        return bytes;
    }

    /** Returns the heap buffers that the message refers to. */
    public List<ByteBuffer> heapItems() {
        List<Moved> moved = Objects.requireNonNull(message).moved();
        return moved.isEmpty()
                ? List.of()
                : moved.stream()
                        .map(Moved::bytes)
                        .filter(bytes -> !bytes.isDirect())
                        .toList();
    }

    /** Returns whether the server can reach any memory. */
    public boolean isExposed() {
        return exposures != null && exposures.isLive();
    }

    /** Returns whether the server was offered room for its reply. */
    public boolean offersRoom() {
        return !writes.isEmpty() || replyChunk != null;
    }

    /** Returns whether decoding failed because a result was longer than the caller's buffer, on a carrier that has chunks. */
    public boolean overflowedBuffer() {
        return limits.threshold() > 0 && results.stream().anyMatch(slot -> slot.overflowed);
    }

    /** Names what limits the result. */
    public String describeRoom() {
        if (results.stream().anyMatch(ResultSlot::isCallers)) {
            return "the size of its buffer";
        }
        if (largestOffer() < Math.min(limits.maxMessage(), resultSize.whole()) && offersRoom()) {
            return "the " + largestOffer() + " bytes that -XX:MaxDirectMemorySize leaves room for";
        }
        return resultSize.whole() < limits.maxMessage()
                ? "the " + resultSize.whole() + " bytes that the client's codec allows"
                : "the client's maxMessageBytes of " + limits.maxMessage();
    }

    /**
     * Parts the call from its handles, which stay valid until the result is run. Returns null, and does nothing, if there are none or
     * some are of the caller's own buffers.
     */
    public @Nullable Runnable detach() {
        if (exposures == null || !exposures.isLive() || exposesCallers) {
            return null;
        }
        Runnable release = exposures::release;
        exposures = null;
        return release;
    }

    /**
     * Revokes every handle, checks a reply against the offer, and returns its RPC message, which lasts until {@link #close}.
     *
     * @param body what follows the header
     * @param offered its read chunks, if they have been fetched
     */
    public ChunkDecoder reply(TransportHeader header, ByteBuffer body, @Nullable OfferedReply offered)
            throws IOException {
        revoke();
        if (header.kind().isError()) {
            throw ChunkException.drop("the server answered " + header.kind());
        }
        if (!header.reads().isEmpty() && offered == null) {
            throw ChunkException.drop("a reply has a read list");
        }
        checkWrites(header.writes());
        RdmaChunk whole = offered == null ? null : offered.lists.call();
        ByteBuffer rpc = offered == null || whole == null
                ? rpcMessage(header, body)
                : offered.fetcher.fetch(whole, 0, whole.length());
        if (header.xid() != xid || rpc.remaining() < 4 || rpc.getInt(rpc.position()) != xid) {
            throw ChunkException.drop("the reply does not have its call's xid");
        }
        return ChunkDecoder.forReply(rpc, limits.threshold(), offered, results);
    }

    /** Revokes every handle. */
    public void revoke() {
        if (exposures != null) {
            exposures.revoke();
        }
    }

    /** Revokes every handle and frees what was borrowed. The caller's buffers are then its own. Idempotent. */
    @Override
    public void close() {
        if (exposures != null) {
            exposures.release();
            exposures = null;
        }
        for (int i = 0; i < results.size(); i++) {
            results.get(i).withdraw();
        }
        writes = List.of();
        replyChunk = null;
        replyBuffer = List.of();
    }

    /** A server sends its reply whether or not we can take it, so offer a chunk for everything that might not fit inline. */
    private void offerForReply(int replyLimit) throws IOException {
        long largest = Math.min(resultSize.whole(), largestOffer());
        boolean fits = TransportHeader.MIN_BYTES + replyHeaderBytes + largest <= replyLimit;
        if (fits && results.isEmpty()) {
            return;
        }
        if (limits.threshold() > 0 && offerWrites(fits, replyLimit)) {
            largest = Math.min(resultSize.inline(), largest);
        }
        if (TransportHeader.length(0, writes, null) + replyHeaderBytes + largest > replyLimit) {
            replyBuffer = exposures().allocate((int) Math.min(replyHeaderBytes + largest, largestOffer()));
            replyChunk = new RdmaChunk(0, exposures().expose(replyBuffer, true));
        }
    }

    /** Returns whether every bulk result has a chunk. */
    private boolean offerWrites(boolean fits, int replyLimit) throws IOException {
        int items = resultSize.bulkItems();
        int length = Math.min(resultSize.bulkLength(), largestOffer());
        // Many or small items are cheaper in one reply chunk than in a write chunk each. An unbounded type may have
        // undeclared items, which would take chunks that were sized for others.
        boolean staged = !fits
                && resultSize.inline() < largestOffer()
                && length >= Math.min(limits.threshold(), replyLimit / 2)
                && items <= MAX_STAGED_RESULTS
                && (long) items * length <= largestOffer();
        while (staged && results.size() < items) {
            addResult(new ResultSlot(null, length));
        }
        return offerSlots(ResultSlot::wantsChunk) == items;
    }

    /** Returns how many it offered. */
    private int offerSlots(Predicate<ResultSlot> which) throws IOException {
        List<RdmaChunk> chunks = new ArrayList<>();
        int offered = 0;
        for (int i = 0; i < Math.min(results.size(), resultSize.bulkItems()); i++) {
            ResultSlot slot = results.get(i);
            if (which.test(slot)) {
                // An empty chunk keeps later results at their index.
                // Linux refuses a list that ends in one.
                while (chunks.size() < i) {
                    chunks.add(RdmaChunk.EMPTY);
                }
                chunks.add(slot.offer(exposures(), largestOffer(), inPlace));
                offered++;
            }
        }
        writes = chunks;
        return offered;
    }

    private void writeCall(ChunkEncoder rpc, ByteBuffer send, int credits) throws IOException {
        List<Moved> moved = rpc.moved();
        List<ReadSegment> reads = List.of();
        boolean mayFit = TransportHeader.length(moved.size(), writes, replyChunk) + rpc.length() <= send.remaining();
        // A long call is itself a read chunk. If that would exceed the limit, the items go back into the message.
        boolean keepItems = moved.size() < limits.maxReadChunks();
        if (!moved.isEmpty() && (mayFit || keepItems)) {
            reads = new ArrayList<>();
            for (Moved item : moved) {
                ReadSegment.addAll(item.position(), exposures().exposeSource(item.bytes(), inPlace), reads);
            }
        }
        if (mayFit && TransportHeader.length(reads.size(), writes, replyChunk) + rpc.length() <= send.remaining()) {
            TransportHeader.message(xid, credits, Kind.MSG, reads, writes, replyChunk)
                    .write(send);
            rpc.copyInlineTo(send);
            return;
        }
        keepItems &= TransportHeader.length(reads.size() + Blocks.count(rpc.length()), writes, replyChunk)
                <= send.remaining();
        ByteBuffer base = rpc.inline();
        if (!keepItems && !moved.isEmpty()) {
            base = ByteBuffer.allocate(rpc.wholeLength());
            rpc.copyWholeTo(base);
        }
        List<ReadSegment> all = new ArrayList<>();
        ReadSegment.addAll(0, exposures().exposeSource(base, false), all);
        if (keepItems) {
            all.addAll(reads);
        }
        TransportHeader header = TransportHeader.message(xid, credits, Kind.NOMSG, all, writes, replyChunk);
        if (header.length() > send.remaining()) {
            throw ChunkException.drop("the call's chunk lists take " + header.length() + " bytes, but only "
                    + send.remaining() + " can be sent; use fewer result buffers");
        }
        header.write(send);
    }

    private void checkWrites(List<RdmaChunk> echoes) throws ChunkException {
        if (echoes.size() != writes.size()) {
            throw ChunkException.drop("the reply has " + echoes.size() + " write chunks for " + writes.size());
        }
        for (int i = 0; i < echoes.size(); i++) {
            results.get(i).written(writes.get(i).checkEcho(echoes.get(i)));
        }
    }

    private ByteBuffer rpcMessage(TransportHeader header, ByteBuffer body) throws ChunkException {
        RdmaChunk echo = header.reply();
        if (echo == null) {
            return body;
        }
        if (replyChunk == null) {
            throw ChunkException.drop("the reply has a reply chunk that was not offered");
        }
        int length = replyChunk.checkEcho(echo);
        if (header.kind() == Kind.NOMSG) {
            return Blocks.drain(replyBuffer, ByteBuffer.allocate(length));
        }
        if (length > 0) {
            throw ChunkException.drop("the reply is both inline and in the reply chunk");
        }
        return body;
    }

    private int largestOffer() {
        return Math.min(limits.maxMessage(), Objects.requireNonNull(memory).largestOffer());
    }

    private void addResult(ResultSlot slot) {
        if (results.isEmpty()) {
            results = new ArrayList<>();
        }
        results.add(slot);
    }

    private ExposedMemory exposures() {
        if (exposures == null) {
            exposures = new ExposedMemory(Objects.requireNonNull(memory));
        }
        return exposures;
    }
}
