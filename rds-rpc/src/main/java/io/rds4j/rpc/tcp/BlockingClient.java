package io.rds4j.rpc.tcp;

import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.CallRejectedException;
import io.rds4j.rpc.message.ReplyHeader;
import io.rds4j.rpc.xdr.XdrException;
import java.io.Closeable;
import java.io.IOException;
import java.net.ProtocolException;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Makes a few calls one after another, over TCP or a Unix socket, on the caller's thread. One deadline covers them all. An
 * interrupt does not end a wait, and is set again at the close.
 */
public final class BlockingClient implements Closeable {
    /** Enough for about 50,000 of rpcbind's entries. */
    private static final int MAX_MESSAGE_BYTES = 4 << 20;

    private final Selector selector = Selector.open();
    private final RecordReader reader = new RecordReader(MAX_MESSAGE_BYTES);
    private final long deadline;
    private final SocketChannel channel;
    private int xid;
    private boolean interrupted;

    public BlockingClient(SocketAddress server, long deadline) throws IOException {
        this.deadline = deadline;
        try {
            channel = server instanceof UnixDomainSocketAddress
                    ? SocketChannel.open(StandardProtocolFamily.UNIX)
                    : SocketChannel.open();
        } catch (IOException | RuntimeException failure) {
            selector.close();
            throw failure;
        }
        try {
            channel.configureBlocking(false);
            channel.connect(server);
            while (!channel.finishConnect()) {
                await(SelectionKey.OP_CONNECT);
            }
        } catch (IOException | RuntimeException failure) {
            close();
            throw failure;
        }
    }

    /** Calls a procedure that has no arguments. */
    @SuppressWarnings("NullAway") // It does not see that the type argument is nullable.
    public <R extends @Nullable Object> R call(Procedure<@Nullable Void, R> procedure)
            throws IOException, CallRejectedException {
        return call(procedure, null);
    }

    /** Returns a call's result. Any reply but success is a {@link CallRejectedException}. */
    public <A extends @Nullable Object, R extends @Nullable Object> R call(Procedure<A, R> procedure, A arguments)
            throws IOException, CallRejectedException {
        ChunkEncoder out = new ChunkEncoder(MAX_MESSAGE_BYTES);
        out.putInt(0);
        new CallHeader(CallHeader.Target.of(procedure), Credential.NONE).write(out, ++xid);
        procedure.arguments().encode(out, arguments);
        ByteBuffer record = out.inline().putInt(0, RecordReader.LAST_FRAGMENT | (out.length() - Integer.BYTES));
        while (record.hasRemaining()) {
            await(SelectionKey.OP_WRITE);
            channel.write(record);
        }
        try {
            ChunkDecoder in = new ChunkDecoder(new Reply().read());
            ReplyHeader header = ReplyHeader.read(in);
            if (header.status() != ReplyHeader.Status.SUCCESS) {
                throw new CallRejectedException(header);
            }
            return procedure.result().decode(in);
        } catch (XdrException bad) {
            throw new IOException("its reply cannot be decoded: " + bad.getMessage(), bad);
        }
    }

    private void await(int readiness) throws IOException {
        long nanos = deadline - System.nanoTime();
        if (nanos <= 0) {
            throw new SocketTimeoutException("it did not answer in time");
        }
        interrupted |= Thread.interrupted();
        channel.register(selector, readiness);
        selector.select(ready -> {}, TimeUnit.NANOSECONDS.toMillis(nanos) + 1);
    }

    @Override
    public void close() throws IOException {
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        try (channel) {
            selector.close();
        }
    }

    private final class Reply implements RecordReader.Sink {
        private @Nullable ByteBuffer record;
        private boolean oversized;

        ByteBuffer read() throws IOException {
            while (record == null) {
                await(SelectionKey.OP_READ);
                reader.read(channel::read, this);
                if (oversized) {
                    throw new ProtocolException("its reply is above " + MAX_MESSAGE_BYTES + " bytes");
                }
            }
            return record;
        }

        @Override
        public void onRecord(ByteBuffer next) {
            record = next.getInt(0) == xid ? next : null;
        }

        @Override
        public void onOversized(int ofXid, int length) {
            oversized = true;
        }
    }
}
