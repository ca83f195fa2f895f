package io.rds4j.cli.command;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Progress;
import io.rds4j.cli.console.Screen;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.StoppableInput;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.console.TransferGauge;
import io.rds4j.decode.CaptureDecoder;
import io.rds4j.decode.Summary;
import io.rds4j.decode.model.Finding;
import io.rds4j.decode.rpc.RpcOverVerbs;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(
        name = "decode",
        description = "Print a capture, one line per packet, and check its CRCs and checksums.",
        footer = """

        Examples:
          # A capture from tcpdump or Wireshark
          rds decode capture.pcap
          # Live RoCE traffic
          tcpdump -i eth0 -U -w - udp port 4791 | rds decode -""")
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
        try (StoppableInput input = new StoppableInput(open())) {
            stop.whenRequested(input::stop);
            try {
                decode(decoder, input);
            } catch (CommandFailure failure) {
                if (!StandardOutput.isClosedPipe(failure)) throw failure;
                return decoder.summary().corrupt() > 0 ? ExitCode.SOFTWARE : ExitCode.OK;
            }
            return conclude(decoder.summary(), input.end());
        }
    }

    private void decode(CaptureDecoder decoder, StoppableInput input) throws CommandFailure {
        TransferGauge gauge = new TransferGauge();
        Progress progress = Progress.start(() -> gauge.describe(input.taken(), input.size()), Screen.Use.OUTPUT);
        try (progress) {
            decoder.decode(new Input(input));
        } catch (CommandFailure failure) {
            throw failure;
        } catch (IOException failure) {
            // Stopping a live capture before its first byte is not an error.
            if (input.end() != StoppableInput.End.IDLE || input.taken() > 0) {
                out.flush();
                throw new CommandFailure(name() + ": " + failure.getMessage(), failure);
            }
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

    private int conclude(Summary summary, StoppableInput.End end) throws CommandFailure {
        String packets = Terminal.count(summary.packets(), "packet");
        if (end == StoppableInput.End.CUT) {
            warn("stopped after " + packets + ", before the end of " + name());
        } else if (end == StoppableInput.End.IDLE) {
            warn("stopped after " + packets + (summary.cutOff() ? " and a part of the next" : ""));
        } else if (summary.cutOff()) {
            warn(name() + " is cut off after " + packets);
        }
        StringJoiner findings = new StringJoiner(", ");
        summary.findings().forEach((finding, count) -> findings.add(Terminal.number(count) + " " + finding.text()));
        if (summary.corrupt() > 0) {
            throw new CommandFailure(Terminal.number(summary.corrupt()) + " of " + packets + " corrupt: " + findings);
        }
        if (summary.findings().getOrDefault(Finding.UNSUPPORTED_LINK, -1L) == summary.packets()) {
            throw new CommandFailure(name() + ": unsupported link type; no packet was checked");
        }
        if (!summary.findings().isEmpty()) warn(packets + ": " + findings);
        return end == StoppableInput.End.CUT ? ExitCode.SOFTWARE : ExitCode.OK;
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

    /** Flushes the output before each read, which may wait, so that a live capture shows as it comes. */
    private final class Input extends InputStream {
        private final InputStream in;

        Input(InputStream in) {
            this.in = in;
        }

        @Override
        public int read(byte[] bytes, int offset, int length) throws IOException {
            out.flush();
            return in.read(bytes, offset, length);
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xFF;
        }
    }
}
