package io.rds4j.cli;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import java.util.concurrent.Callable;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

@Command(name = "completion", description = "Print a script that makes Tab complete this command.", footer = """

        Examples:
          # For this shell; put the line in ~/.bashrc or ~/.zshrc to keep it
          source <(rds completion)
          # For every new bash, with no JVM to start each time
          rds completion bash > ~/.local/share/bash-completion/completions/rds""")
final class CompletionCommand implements Callable<Integer> {
    @Parameters(arity = "0..1", paramLabel = "bash|zsh", description = "The shell. One script serves both.")
    String shell = "bash";

    private final StopSignal stop;

    CompletionCommand(StopSignal stop) {
        this.stop = stop;
    }

    @Override
    public Integer call() throws CommandFailure {
        if (!shell.matches("bash|zsh")) {
            throw CommandFailure.usage("there is completion for bash and zsh, and none for " + Terminal.quote(shell));
        }
        new StandardOutput(stop).println(AutoComplete.bash("rds", Parser.withNothingHidden(stop).rds));
        return ExitCode.OK;
    }
}
