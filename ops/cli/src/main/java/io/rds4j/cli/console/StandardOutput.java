package io.rds4j.cli.console;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** Buffered standard output that fails when its reader has gone, which {@code System.out} hides. */
public final class StandardOutput {
    private static final int BUFFER_BYTES = 16 << 10;

    private final OutputStream out = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), BUFFER_BYTES);
    private final StopSignal stop;

    public StandardOutput(StopSignal stop) {
        this.stop = stop;
    }

    public void write(byte[] bytes, int length) throws CommandFailure {
        try {
            // Write in pieces, so that a slow reader of one large datagram still counts as progress.
            for (int offset = 0; offset < length; offset += BUFFER_BYTES) {
                out.write(bytes, offset, Math.min(BUFFER_BYTES, length - offset));
                stop.noteProgress();
            }
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    /** Writes a line of text and flushes it. */
    public void println(String line) throws CommandFailure {
        byte[] bytes = (line + "\n").getBytes(StandardCharsets.UTF_8);
        write(bytes, bytes.length);
        flush();
    }

    public void flush() throws CommandFailure {
        try {
            out.flush();
        } catch (IOException failure) {
            throw cannotWrite(failure);
        }
    }

    /**
     * Returns whether a write failed with a broken pipe. Only the localized message shows that, so this compares it
     * with a sample.
     */
    public static boolean isClosedPipe(CommandFailure failure) {
        try {
            Pipe pipe = Pipe.open();
            pipe.source().close();
            try (Pipe.SinkChannel sink = pipe.sink()) {
                sink.write(ByteBuffer.allocate(1));
            }
            return false;
        } catch (IOException sample) {
            return Objects.equals(cannotWrite(sample).getMessage(), failure.getMessage());
        }
    }

    private static CommandFailure cannotWrite(IOException failure) {
        return new CommandFailure("cannot write to standard output: " + failure.getMessage(), failure);
    }
}
