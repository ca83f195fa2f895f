package io.rds4j.cli.command;

import io.rds4j.RdsSocket;
import io.rds4j.cli.console.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Cuts a stream into datagrams, in fixed memory. It never reads while it holds a whole datagram. */
final class InputSplitter {
    private static final int READ_BYTES = 64 << 10;
    private static final int BY_LINE = 0;

    private final InputStream in;
    private final int blockBytes;
    private final byte[] bytes = new byte[RdsSocket.MAX_DATAGRAM_BYTES + 2 * READ_BYTES];
    private final ByteBuffer view = ByteBuffer.wrap(bytes);
    private int start;
    private int scanned;
    private int end;
    private long taken;
    private boolean ended;
    private boolean endedMidLine;

    private InputSplitter(InputStream in, int blockBytes) {
        this.in = in;
        this.blockBytes = blockBytes;
    }

    /** Cuts at each {@code \n} and drops it. A last line needs none. */
    static InputSplitter lines(InputStream in) {
        return new InputSplitter(in, BY_LINE);
    }

    /** Cuts full blocks. Only the last may be shorter. */
    static InputSplitter blocks(InputStream in, int blockBytes) {
        return new InputSplitter(in, blockBytes);
    }

    /** Returns the next datagram, which is valid until the next call, or null at the end. */
    @Nullable
    ByteBuffer next() throws CommandFailure {
        while (true) {
            if (blockBytes == BY_LINE) {
                if (findNewline()) {
                    return take(scanned - start, 1);
                }
            } else if (end - start >= blockBytes) {
                return take(blockBytes, 0);
            }
            if (ended) {
                endedMidLine = blockBytes == BY_LINE && start < end;
                return start == end ? null : take(end - start, 0);
            }
            read();
        }
    }

    /** Returns whether the latest datagram is a last line with no newline. */
    boolean endedMidLine() {
        return endedMidLine;
    }

    private boolean findNewline() throws CommandFailure {
        while (scanned < end && bytes[scanned] != '\n') {
            scanned++;
        }
        if (scanned - start > RdsSocket.MAX_DATAGRAM_BYTES) {
            throw new CommandFailure("line " + (taken + 1) + " is longer than the largest datagram, "
                    + RdsSocket.MAX_DATAGRAM_BYTES + " bytes (EMSGSIZE); use --block for such input");
        }
        return scanned < end;
    }

    private ByteBuffer take(int length, int separatorLength) {
        view.limit(start + length).position(start);
        start += length + separatorLength;
        scanned = start;
        taken++;
        return view;
    }

    private void read() throws CommandFailure {
        if (bytes.length - end < READ_BYTES) {
            System.arraycopy(bytes, start, bytes, 0, end - start);
            scanned -= start;
            end -= start;
            start = 0;
        }
        try {
            int count = in.read(bytes, end, READ_BYTES);
            ended = count < 0;
            end += Math.max(count, 0);
        } catch (IOException failure) {
            throw new CommandFailure("cannot read standard input: " + failure.getMessage(), failure);
        }
    }
}
