package io.rds4j.cli;

import io.rds4j.ib.capture.CaptureDecoder;
import io.rds4j.ib.capture.Finding;
import io.rds4j.ib.capture.Summary;
import io.rds4j.rpc.capture.RpcOverVerbs;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "decode", description = "Print a capture, one line per packet, and check its CRCs and checksums.")
final class DecodeCommand implements Callable<Integer> {
    private static final String STANDARD_INPUT = "-";

    @Parameters(paramLabel = "FILE", description = "A pcap or pcapng file, or - for standard input.")
    String file = STANDARD_INPUT;

    private final StopSignal stop;
    private final StandardOutput out;

    DecodeCommand(StopSignal stop) {
        this.stop = stop;
        this.out = new StandardOutput(stop);
    }

    @Override
    public Integer call() throws IOException {
        CaptureDecoder decoder = new CaptureDecoder(this::print, new RpcOverVerbs());
        try {
            decode(decoder);
        } catch (CommandFailure failure) {
            if (!StandardOutput.isClosedPipe(failure)) throw failure;
            return decoder.summary().corrupt() > 0 ? ExitCode.SOFTWARE : ExitCode.OK;
        }
        return conclude(decoder.summary());
    }

    private void decode(CaptureDecoder decoder) throws CommandFailure {
        try (FileInputStream stream = open()) {
            FileChannel channel = stream.getChannel();
            stop.wakeWith(() -> interruptRead(channel));
            decoder.decode(new Input(channel));
        } catch (CommandFailure failure) {
            throw failure;
        } catch (ClosedChannelException signalled) {
            out.flush();
            warn("stopped after " + Terminal.count(decoder.summary().packets(), "packet"));
        } catch (IOException failure) {
            out.flush();
            throw new CommandFailure(name() + ": " + failure.getMessage(), failure);
        }
        out.flush();
    }

    private FileInputStream open() throws CommandFailure {
        try {
            return file.equals(STANDARD_INPUT) ? new FileInputStream(FileDescriptor.in) : new FileInputStream(file);
        } catch (FileNotFoundException failure) {
            throw new CommandFailure("cannot open " + failure.getMessage(), failure);
        }
    }

    private int conclude(Summary summary) throws CommandFailure {
        String packets = Terminal.count(summary.packets(), "packet");
        if (summary.cutOff()) warn(name() + " is cut off after " + packets);
        StringJoiner findings = new StringJoiner(", ");
        summary.findings().forEach((finding, count) -> findings.add(Terminal.number(count) + " " + finding.text()));
        if (summary.corrupt() > 0) {
            throw new CommandFailure(Terminal.number(summary.corrupt()) + " of " + packets + " corrupt: " + findings);
        }
        if (summary.findings().getOrDefault(Finding.UNSUPPORTED_LINK, -1L) == summary.packets()) {
            throw new CommandFailure(name() + ": unsupported link type; no packet was checked");
        }
        if (!summary.findings().isEmpty()) warn(packets + ": " + findings);
        return ExitCode.OK;
    }

    private void print(String line) throws CommandFailure {
        byte[] bytes = (line + "\n").getBytes(StandardCharsets.UTF_8);
        out.write(bytes, bytes.length);
    }

    private String name() {
        return file.equals(STANDARD_INPUT) ? "standard input" : file;
    }

    private static void warn(String text) {
        Terminal.error("rds decode", text);
    }

    private static void interruptRead(FileChannel channel) {
        try {
            channel.close();
        } catch (IOException failure) {
            LoggerFactory.getLogger(DecodeCommand.class).debug("cannot close the capture", failure);
        }
    }

    /** Flushes the output before each read, which may wait, so that a live capture shows as it comes. */
    private final class Input extends InputStream {
        private final FileChannel channel;

        Input(FileChannel channel) {
            this.channel = channel;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            out.flush();
            if (stop.isRequested()) throw new ClosedChannelException();
            return channel.read(ByteBuffer.wrap(bytes, offset, length));
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }
    }
}
