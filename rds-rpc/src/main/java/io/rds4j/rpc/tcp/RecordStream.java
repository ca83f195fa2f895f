package io.rds4j.rpc.tcp;

import io.rds4j.core.buffer.HeapIo;
import io.rds4j.rpc.chunk.CarrierProfile;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.TransportHeader;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A TCP connection that carries records. A word with its length precedes each fragment. The loop's lock guards it. */
final class RecordStream implements SelectorLoop.Ready, RecordReader.Source {

    static final int INLINE_BYTES = TransportHeader.MIN_BYTES + ChunkLimits.LARGEST_MESSAGE;

    /** A server takes at least so many calls from one connection at a time. */
    static final int CALLS_IN_FLIGHT = 32;

    /** No item goes in a chunk. */
    static final CarrierProfile PROFILE = new CarrierProfile(INLINE_BYTES, CALLS_IN_FLIGHT, 0, 1);

    private static final int READS_PER_TURN = 64;
    private static final int DISCARD_BYTES = 16 << 10;

    /** Receives a stream's records and events. */
    interface Owner extends RecordReader.Sink {
        default void onConnected() {}

        /** Called when nothing more can be written. What the peer sent is still read to its end. */
        default void onUnwritable() {}

        void onClosed(String reason);
    }

    /** Called once, when a message has been written or discarded. */
    interface Receipt {
        void onDequeued(boolean written);
    }

    private record Queued(ByteBuffer bytes, Receipt receipt) {}

    private final SelectorLoop loop;
    private final SocketChannel channel;
    private final Owner owner;
    private final SelectionKey key;
    private final RecordReader reader;
    private final ArrayDeque<Queued> unwritten = new ArrayDeque<>();

    private boolean reading = true;
    private boolean finishing;
    private @Nullable ByteBuffer discarded;
    private boolean outputShut;
    private @Nullable String writeFailure;
    private boolean finished;
    private boolean closed;
    private boolean disconnected;
    private long movedBytes;

    /** Takes over a channel, and connects it if there is a remote address. If it throws, the channel is closed. */
    RecordStream(
            SelectorLoop loop,
            SocketChannel channel,
            @Nullable InetSocketAddress local,
            @Nullable InetSocketAddress remote,
            int maxRecordBytes,
            Owner owner)
            throws IOException {
        this.loop = loop;
        this.channel = channel;
        this.owner = owner;
        try {
            reader = new RecordReader(maxRecordBytes);
            channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
            channel.setOption(StandardSocketOptions.SO_KEEPALIVE, true);
            key = loop.register(channel, SelectionKey.OP_READ, this);
            if (local != null) {
                channel.bind(local);
            }
            if (remote != null) {
                // A channel that connects at once is never selected as connectable, but it is writable.
                key.interestOps(channel.connect(remote) ? SelectionKey.OP_WRITE : SelectionKey.OP_CONNECT);
            }
        } catch (IOException | RuntimeException | Error failure) {
            channel.close();
            throw failure;
        }
    }

    /** Returns the transport header that a record would have had over RDMA. */
    static TransportHeader headerOf(ByteBuffer record) {
        int xid = record.getInt(record.position());
        return TransportHeader.message(xid, CALLS_IN_FLIGHT, TransportHeader.Kind.MSG, List.of(), List.of(), null);
    }

    /** Returns a copy of a record, after that header. */
    static ByteBuffer frame(ByteBuffer record) {
        ByteBuffer message = ByteBuffer.allocate(TransportHeader.MIN_BYTES + record.remaining());
        headerOf(record).write(message);
        return message.put(record).flip();
    }

    long unwrittenBytes() {
        return unwritten.stream().mapToLong(queued -> queued.bytes.remaining()).sum();
    }

    /** Writes or queues a message. It starts with a transport header, whose last word becomes the record mark. */
    void write(ByteBuffer framed, Receipt receipt) {
        if (closed || finishing || writeFailure != null) {
            receipt.onDequeued(false);
            return;
        }
        int length = framed.limit() - TransportHeader.MIN_BYTES;
        ByteBuffer message = framed.position(TransportHeader.MIN_BYTES - Integer.BYTES);
        unwritten.add(new Queued(message.putInt(message.position(), RecordReader.LAST_FRAGMENT | length), receipt));
        if (unwritten.size() == 1) {
            flush();
        }
        watch();
    }

    /** Drops the queued messages but the first, which may be half written. */
    void discardQueued() {
        discardBeyond(1);
    }

    /** Drops every queued message, the newest first. A peer takes no record that is half written. */
    void discardAll() {
        discardBeyond(0);
    }

    /** Drops a call's message if none of it has been written, and returns whether it did. */
    boolean withdraw(int xid) {
        int start = TransportHeader.MIN_BYTES - Integer.BYTES;
        for (Iterator<Queued> messages = unwritten.iterator(); messages.hasNext(); ) {
            Queued queued = messages.next();
            if (queued.bytes.position() == start && queued.bytes.getInt(TransportHeader.MIN_BYTES) == xid) {
                messages.remove();
                queued.receipt.onDequeued(false);
                return true;
            }
        }
        return false;
    }

    private void discardBeyond(int kept) {
        while (unwritten.size() > kept) {
            unwritten.removeLast().receipt.onDequeued(false);
        }
    }

    /** Ends the output after what is queued, and reads on until the peer closes. */
    void finish() {
        finishing = true;
        watch();
    }

    /** As {@link #finish}, and takes no more records. A close with unread input would be a reset, which discards our last ones. */
    void finishAndDiscardInput() {
        discarded = ByteBuffer.allocate(DISCARD_BYTES);
        reading = true;
        finish();
    }

    private boolean readSome() throws IOException {
        if (discarded == null) {
            return reader.read(this, owner);
        }
        int count = read(discarded.clear());
        if (count < 0) {
            throw new EOFException("the peer disconnected");
        }
        return count > 0;
    }

    /** Makes the close a TCP reset, which tells the peer that some of its data was not processed. */
    void resetAtClose() {
        try {
            channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        } catch (IOException alreadyBroken) {
            // The peer sees the broken connection instead.
        }
    }

    /** Returns whether the stream ended with the peer's FIN after our own, and with no failure. */
    boolean wasFinished() {
        return finished;
    }

    /**
     * Returns the bytes read and written so far. It first tries to write, since a socket is selected only when much of its
     * buffer is free.
     */
    long pollMovedBytes() {
        if (!unwritten.isEmpty()) {
            flush();
            watch();
        }
        return movedBytes;
    }

    /** Returns whether it waits for its peer in the middle of a message. */
    boolean waitsForPeer() {
        return !unwritten.isEmpty() || (reading && reader.isInRecord());
    }

    /** Returns whether the rest of the record being read is in the socket. */
    boolean hasRestOfRecord() {
        try {
            return reader.endsWithin(channel.socket().getInputStream().available());
        } catch (IOException broken) {
            return false; // The next read reports it.
        }
    }

    void setReading(boolean on) {
        reading = on;
        watch();
    }

    private void watch() {
        boolean writing = !unwritten.isEmpty() || (finishing && !outputShut && writeFailure == null);
        loop.setInterests(key, (reading ? SelectionKey.OP_READ : 0) | (writing ? SelectionKey.OP_WRITE : 0));
    }

    @Override
    public void onReady() {
        if (closed) {
            close("the JVM's heap was full");
            return;
        }
        try {
            if (!channel.finishConnect()) {
                return;
            }
            owner.onConnected();
            flush();
            int reads = 0;
            while (reads < READS_PER_TURN && reading && channel.isOpen() && readSome()) {
                reads++;
            }
            watch();
        } catch (IOException failure) {
            finished = failure instanceof EOFException && outputShut;
            close(writeFailure != null ? writeFailure : String.valueOf(failure.getMessage()));
        } catch (OutOfMemoryError full) {
            close("the JVM's heap has no room for a record");
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        int count = HeapIo.read(channel, into);
        movedBytes += Math.max(0, count);
        return count;
    }

    /** A peer that has closed answers a write with a reset, but the calls that it sent before can still be read. */
    private void flush() {
        try {
            for (Queued next; (next = unwritten.peek()) != null; ) {
                int before = next.bytes.position();
                HeapIo.write(channel, next.bytes);
                movedBytes += next.bytes.position() - before;
                if (next.bytes.hasRemaining()) {
                    return;
                }
                unwritten.remove().receipt.onDequeued(true);
            }
            if (finishing && !outputShut && writeFailure == null) {
                channel.shutdownOutput();
                outputShut = true;
            }
        } catch (IOException failure) {
            writeFailure = String.valueOf(failure.getMessage());
            owner.onUnwritable();
            discardBeyond(0);
        }
    }

    /** Sends the FIN first, because closing can fail on a full heap and cannot be repeated. */
    static void disconnect(SocketChannel channel) throws IOException {
        try {
            if (channel.isConnected() && channel.getOption(StandardSocketOptions.SO_LINGER) != 0) {
                channel.shutdownOutput();
            }
        } catch (IOException broken) {
            // It needs no FIN.
        }
        channel.close();
    }

    /** Idempotent. If a full heap cuts it short, the next call finishes it. */
    void close(String reason) {
        closed = true;
        if (!disconnected) {
            try {
                disconnect(channel);
            } catch (IOException closedAnyway) {
                // Cancelling the key frees it.
            }
            key.cancel();
            disconnected = true;
            try {
                owner.onClosed(reason);
            } finally {
                discardBeyond(0);
            }
        }
    }
}
