package io.rds4j.cli.command;

import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.node.DeviceDescription;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.AdapterRequest;
import io.rds4j.ib.adapter.DatEntry;
import io.rds4j.ib.verbs.VerbsProvider;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;

@Command(
        name = "devices",
        description = "List the RDMA adapters, and what stands in the way of RDMA, or test them.",
        footer = """

        Examples:
          # Find a name for --adapter, or why there is none
          rds devices
          # Test each device of this machine, or the soft adapter
          rds devices --test
          rds devices --test --adapter soft
          # Test between two machines: first on 10.0.0.2, and then on the other
          rds devices --test --listen 10.0.0.2
          rds devices --test --peer 10.0.0.2""")
public final class DevicesCommand implements Callable<Integer> {
    /** Opens a device on any free UDP port, so that the listing never conflicts with a running node. */
    private static final AdapterRequest PROBE = AdapterRequest.on(null, 0).awareOfRelaxedOrdering();

    @Mixin
    SelfTestOptions test = new SelfTestOptions();

    private final StopSignal stop;
    private final StandardOutput out;

    DevicesCommand(StopSignal stop) {
        this.stop = stop;
        out = new StandardOutput(stop);
    }

    /** Returns whether the command lists the devices, without a test. */
    public boolean onlyLists() {
        return !test.wanted;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (test.wanted) {
            return test.run(stop) ? ExitCode.OK : ExitCode.SOFTWARE;
        }
        test.refuseAny();
        for (String line : describe(AdapterRegistry.standard())) {
            out.println(Terminal.printable(line));
        }
        return ExitCode.OK;
    }

    static List<String> describe(AdapterRegistry registry) {
        AdapterRegistry.Listing listing = registry.list();
        List<String> lines = new ArrayList<>();
        List<String> obstacles = new ArrayList<>();
        listing.providers().forEach((name, provider) -> {
            describeProvider(registry, name, provider, lines, obstacles);
            provider.obstacles().forEach(obstacle -> obstacles.add(name + ": " + obstacle));
        });
        listing.entries().forEach(entry -> describeEntry(registry, listing, entry, lines));
        obstacles.addAll(listing.problems());
        lines.add(obstacles.isEmpty() ? "Nothing stands in the way of RDMA." : "In the way of RDMA:");
        obstacles.forEach(obstacle -> lines.add("  " + obstacle));
        return lines;
    }

    private static void describeProvider(
            AdapterRegistry registry, String name, VerbsProvider provider, List<String> lines, List<String> obstacles) {
        List<String> devices = provider.deviceNames();
        lines.add("provider " + name + ": "
                + (provider.isAutomatic() ? "used where a device has the address" : "used when named") + "; "
                + (devices.isEmpty() ? "no devices" : Terminal.count(devices.size(), "device")));
        for (String device : devices) {
            lines.add("  device " + device);
            try (Adapter adapter = registry.openDevice(name, device, PROBE)) {
                lines.addAll(DeviceDescription.of(adapter));
            } catch (IOException failure) {
                String reason = String.valueOf(failure.getMessage());
                lines.add(DeviceDescription.row("cannot be used", reason));
                // A failure with no cause is just an unused port. The provider's own obstacles are already listed.
                if (failure.getCause() != null && provider.obstacles().stream().noneMatch(reason::startsWith)) {
                    obstacles.add(name + ": " + reason);
                }
            }
        }
        lines.add("");
    }

    private static void describeEntry(
            AdapterRegistry registry, AdapterRegistry.Listing listing, DatEntry entry, List<String> lines) {
        lines.add("dat.conf entry " + entry.name() + ": " + entry.apiVersion() + ", "
                + (entry.threadSafe() ? "threadsafe" : "nonthreadsafe") + ", "
                + (entry.isDefault() ? "default" : "nondefault") + "; provider " + entry.providerName());
        try (Adapter adapter = registry.openEntry(listing, entry, PROBE)) {
            lines.add("  device " + adapter.attributes().name() + ", port "
                    + adapter.attributes().port() + ", address "
                    + adapter.address().getHostAddress());
        } catch (IOException failure) {
            lines.add("  cannot be used: " + failure.getMessage());
        }
        lines.add("");
    }
}
