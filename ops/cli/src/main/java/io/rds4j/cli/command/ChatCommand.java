package io.rds4j.cli.command;

import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.StoppableInput;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.Destinations;
import io.rds4j.cli.node.NodeOptions;
import io.rds4j.samples.chat.Chat;
import io.rds4j.samples.chat.Display;
import io.rds4j.samples.chat.Keyboard;
import io.rds4j.samples.chat.Text;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Runs the sample in {@code io.rds4j.samples.chat}. */
@Command(name = "chat", description = "A sample: chat rooms across nodes, with no server.", footer = """

        Type a line to say it, or /join ROOM, /who, /help or /quit.

        Examples:
          # Start a chat
          rds chat --bind 127.0.0.1@7000:4000 --nick north
          # Join it, by the address of any member
          rds chat --bind 127.0.0.1@7001:4000 --nick south --peer 127.0.0.1@7000:4000
          # Say one line from a script
          echo deployed | rds chat --bind 127.0.0.1@0:0 --peer 127.0.0.1@7001:4000""")
@SuppressWarnings("NullAway.Init") // picocli sets the required options.
final class ChatCommand implements Callable<Integer>, Display {
    @Option(names = "--bind", required = true, paramLabel = "ADDR", description = "Where the others reach this member.")
    RdsAddress bind;

    @Option(names = "--peer", paramLabel = "ADDR", description = "Any member. Repeat it to try several.")
    List<RdsAddress> peers = new ArrayList<>();

    @Option(names = "--nick", paramLabel = "NAME", description = "Default: the user's login name.")
    String nick = System.getProperty("user.name").replace(' ', '_');

    @Option(names = "--room", paramLabel = "NAME", description = "The room to start in. Default: lobby.")
    String room = "lobby";

    @Option(
            names = "--patience",
            paramLabel = "SECONDS",
            description = "A member that is unreachable for this long has left. Default: 30.")
    Duration downTimeout = Duration.ofSeconds(30);

    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    private final StopSignal stop;
    private final StoppableInput input = StoppableInput.standard();
    private final StandardOutput out;
    private volatile @Nullable CommandFailure outputFailure;
    private long runningAt = System.nanoTime();

    ChatCommand(StopSignal stop) {
        this.stop = stop;
        out = new StandardOutput(stop);
    }

    @Override
    public Integer call() throws IOException {
        checkName("--nick", nick);
        checkName("--room", room);
        Converters.checkPositive("--patience", downTimeout);
        RdsNode node = nodeOptions.build(bind.node());
        try {
            RdsSocket socket = node.bind(bind.port());
            List<RdsAddress> others = others(socket.localAddress());
            Chat chat = new Chat(node, socket, nick, room, downTimeout, this);
            stop.wakeWith(chat::wakeup);
            node.start();
            Terminal.ready(bind.node(), bind.port() == 0, socket.localAddress());
            boolean entered = chat.enter(others, this::mustStopEntering);
            if (!entered && !mustStop()) {
                RdsAddress first = others.get(0);
                throw new CommandFailure("no answer from " + first + " within " + Terminal.seconds(downTimeout)
                        + Destinations.lastFailure(node, first.node())
                                .map(": "::concat)
                                .orElse(""));
            }
            long lost = entered ? new Keyboard(chat, this).run(input, this::mustStop, nodeOptions.linger()) : 0;
            if (outputFailure != null) {
                throw outputFailure;
            }
            if (lost == 0 && (entered ? input.end() == StoppableInput.End.CUT : input.waitingBytes() > 0)) {
                throw new CommandFailure("stopped by a signal; the rest of the input was not sent");
            }
            if (lost > 0) {
                throw new CommandFailure("gave up " + Terminal.count(lost, "line") + ", counting each member apart");
            }
            return ExitCode.OK;
        } finally {
            node.close(Duration.ZERO);
        }
    }

    @Override
    public void show(String line) {
        try {
            out.println(line);
        } catch (CommandFailure failure) {
            outputFailure = failure;
        }
    }

    @Override
    public void warn(String problem) {
        System.err.writeBytes(("rds chat: " + problem + "\n").getBytes(StandardCharsets.UTF_8));
    }

    private boolean mustStop() {
        stop.noteProgress(); // The chat is still running, and each of its final waits has a timeout.
        boolean stopping = stop.isRequested() || outputFailure != null;
        if (stopping) {
            input.stop();
        }
        return stopping;
    }

    /** Input that is already waiting gets the linger, as it would once the chat is entered. */
    private boolean mustStopEntering() {
        if (!mustStop()) {
            runningAt = System.nanoTime();
            return false;
        }
        return input.waitingBytes() == 0
                || System.nanoTime() - runningAt >= nodeOptions.linger().toNanos();
    }

    /** Leaves out our own address, so that every member can be given the same list. */
    private List<RdsAddress> others(RdsAddress own) throws CommandFailure {
        List<RdsAddress> others = new ArrayList<>();
        for (RdsAddress peer : peers) {
            Destinations.checkPorts("--peer", peer);
            if (!peer.equals(own) && !peer.equals(bind)) {
                others.add(peer);
            }
        }
        return others;
    }

    private static void checkName(String option, String name) throws CommandFailure {
        if (name.contains("\uFFFD")) {
            throw CommandFailure.usage(option + " is not text in this locale's encoding; try LC_ALL=C.UTF-8");
        }
        if (!Text.isName(name)) {
            throw CommandFailure.usage(option + " must be " + Text.NAME_RULE);
        }
    }
}
