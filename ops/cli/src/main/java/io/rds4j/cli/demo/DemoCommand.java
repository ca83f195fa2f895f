package io.rds4j.cli.demo;

import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.node.NodeOptions;
import java.io.IOException;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
        name = "demo",
        description = "Run a small cluster over TCP and then RDMA, break its connections under load, check every"
                + " datagram.",
        footer = """

        Examples:
          # Over TCP, and then over RDMA with no device
          rds demo
          # Over TCP alone
          rds demo --transport tcp""")
public final class DemoCommand implements Callable<Integer> {
    @Mixin
    NodeOptions nodeOptions = new NodeOptions();

    private final StopSignal stop;
    private final StandardOutput out;

    public DemoCommand(StopSignal stop) {
        this.stop = stop;
        out = new StandardOutput(stop);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (nodeOptions.transport == NodeOptions.Transport.TCP || nodeOptions.usesTls()) {
            run("TCP", nodeOptions);
            return ExitCode.OK;
        }
        if (nodeOptions.transport == NodeOptions.Transport.AUTO && nodeOptions.adapter == null) {
            run("TCP", nodeOptions.over(NodeOptions.Transport.TCP, null));
            out.println("");
        }
        // Only the soft adapter has the loopback address. Force RDMA, so that a fall-back to TCP cannot pass as RDMA.
        String adapter = Objects.requireNonNullElse(nodeOptions.adapter, "soft");
        run("RDMA, on the adapter " + adapter, nodeOptions.over(NodeOptions.Transport.IB, adapter));
        return ExitCode.OK;
    }

    private void run(String over, NodeOptions options) throws IOException, InterruptedException {
        new DemoCluster(stop, out).run(over, options);
    }
}
