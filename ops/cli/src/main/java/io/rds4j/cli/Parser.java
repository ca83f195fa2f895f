package io.rds4j.cli;

import io.rds4j.cli.command.DevicesCommand;
import io.rds4j.cli.command.Subcommands;
import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.Converters;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Version;
import io.rds4j.cli.node.NodeFlags;
import io.rds4j.cli.node.NodeOptions;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParseResult;

/** The tree of commands, ready to parse a command line. */
public final class Parser {
    public final CommandLine rds = new CommandLine(new Main());

    private final IdentityHashMap<CommandLine, NodeFlags> nodeFlags = new IdentityHashMap<>();
    private final StopSignal stop;
    private final boolean hidesSettings;

    /** If the first argument names a command, only that command is loaded, for a faster start. */
    public Parser(StopSignal stop, String... args) {
        this(stop, args.length == 0 ? "" : args[0], true);
    }

    /** Returns a parser with no hidden flags, since the completion script would omit them. */
    static Parser withNothingHidden(StopSignal stop) {
        return new Parser(stop, "", false);
    }

    private Parser(StopSignal stop, String firstWord, boolean hidesSettings) {
        this.stop = stop;
        this.hidesSettings = hidesSettings;
        List<Object> all = new ArrayList<>(Subcommands.all(stop));
        all.add(new CompletionCommand(stop));
        List<Object> named = all.stream()
                .filter(command ->
                        command.getClass().getAnnotation(Command.class).name().equals(firstWord))
                .toList();
        (named.isEmpty() ? all : named).forEach(rds::addSubcommand);
        prepare(rds);
        rds.setExpandAtFiles(false);
        Converters.registerWith(rds);
        rds.registerConverter(NodeOptions.Transport.class, NodeOptions.Transport::parse);
    }

    private void prepare(CommandLine command) {
        Optional<NodeFlags> flags = NodeFlags.addTo(command.getCommandSpec(), hidesSettings);
        flags.ifPresent(added -> nodeFlags.put(command, added));
        RdsTools.adapt(command);
        command.getCommandSpec().versionProvider(new Version());
        HelpPage.layOut(command, flags.map(NodeFlags::settings).orElse(List.of()));
        command.getSubcommands().values().forEach(this::prepare);
    }

    public static CommandLine chosen(ParseResult parsed) {
        List<CommandLine> path = parsed.asCommandLineList();
        return path.get(path.size() - 1);
    }

    /** Gives the chosen command its node settings, and returns its options if it opens a node. */
    Optional<NodeOptions> configure(ParseResult parsed, Map<String, String> environment) throws CommandFailure {
        NodeFlags flags = nodeFlags.get(chosen(parsed));
        // A listing of devices opens no node, so a bad setting must not prevent it.
        boolean lists = chosen(parsed).getCommand() instanceof DevicesCommand devices && devices.onlyLists();
        return flags == null || lists ? Optional.empty() : Optional.of(flags.resolve(environment, stop));
    }
}
