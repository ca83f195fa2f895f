package io.rds4j.cli.command;

import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.demo.DemoCommand;
import io.rds4j.cli.info.InfoCommand;
import io.rds4j.cli.ping.PingCommand;
import java.util.List;

/** Every command but {@code completion}, in the order that the help lists them. */
public final class Subcommands {
    private Subcommands() {}

    public static List<Object> all(StopSignal stop) {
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
                new NfsCommand(stop),
                new BenchCommand());
    }
}
