package io.rds4j.cli;

import io.rds4j.cli.info.InfoCommand;
import java.util.List;

/** The commands that do the work, in the order that the help lists them. */
final class Subcommands {
    private Subcommands() {}

    static List<Object> all(StopSignal stop) {
        return List.of(
                new DemoCommand(stop),
                new SendCommand(stop),
                new RecvCommand(stop),
                new ServeCommand(stop),
                new PingCommand(stop),
                new StressCommand(stop),
                new InfoCommand(stop),
                new DevicesCommand(stop),
                new DecodeCommand(stop),
                new ChatCommand(stop),
                new RelayCommand(stop),
                new BlocksCommand(stop),
                new NfsCommand(stop));
    }
}
