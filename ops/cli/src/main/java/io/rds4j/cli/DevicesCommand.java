package io.rds4j.cli;

import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.AdapterRequest;
import io.rds4j.ib.adapter.DatEntry;
import io.rds4j.ib.verbs.Attributes;
import io.rds4j.ib.verbs.PortState;
import io.rds4j.ib.verbs.VerbsProvider;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;

@Command(name = "devices", description = "List the RDMA adapters, and what stands in the way of RDMA.", footer = """

        Examples:
          # Find a name for --adapter, or why there is none
          rds devices""")
final class DevicesCommand implements Callable<Integer> {
    /** On any free UDP port, so that looking neither fails because of a running node nor gets in its way. */
    private static final AdapterRequest LOOK = AdapterRequest.on(null, 0).awareOfRelaxedOrdering();

    private final StandardOutput out;

    DevicesCommand(StopSignal stop) {
        out = new StandardOutput(stop);
    }

    @Override
    public Integer call() throws CommandFailure {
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
            describeProvider(registry, name, provider, lines);
            provider.obstacles().forEach(obstacle -> obstacles.add(name + ": " + obstacle));
        });
        listing.entries().forEach(entry -> describeEntry(registry, listing, entry, lines));
        obstacles.addAll(listing.problems());
        lines.add(obstacles.isEmpty() ? "Nothing stands in the way of RDMA." : "In the way of RDMA:");
        obstacles.forEach(obstacle -> lines.add("  " + obstacle));
        return lines;
    }

    private static void describeProvider(
            AdapterRegistry registry, String name, VerbsProvider provider, List<String> lines) {
        List<String> devices = provider.deviceNames();
        lines.add("provider " + name + ": "
                + (provider.isAutomatic() ? "used where a device has the address" : "used when named") + "; "
                + (devices.isEmpty() ? "no devices" : Terminal.count(devices.size(), "device")));
        for (String device : devices) {
            lines.add("  device " + device);
            try (Adapter adapter = registry.openDevice(name, device, LOOK)) {
                describeDevice(adapter, lines);
            } catch (IOException failure) {
                lines.add(row("cannot be used", failure.getMessage()));
            }
        }
        lines.add("");
    }

    private static void describeDevice(Adapter adapter, List<String> lines) throws IOException {
        Attributes limits = adapter.attributes();
        PortState port = adapter.queryPort();
        lines.add(row("address", adapter.address().getHostAddress()));
        lines.add(row("port", limits.port() + ", " + (port.active() ? "active" : "down") + ", " + port.linkLayer()));
        lines.add(row("MTU", Terminal.count(port.mtu(), "byte")));
        port.gids().forEach(gid -> lines.add(row("GID", gid)));
        lines.add(row("GUID", String.format(Locale.ROOT, "%016x", limits.guid())));
        lines.add(row("version", limits.version()));
        lines.add(row("queue pairs", most(limits.maxQueuePairs()) + ", of depth " + most(limits.maxQueueDepth())));
        lines.add(row(
                "completion queues",
                most(limits.maxCompletionQueues()) + ", of depth " + most(limits.maxCompletions())));
        lines.add(row("protection domains", most(limits.maxProtectionDomains())));
        lines.add(row("regions", most(limits.maxRegions()) + ", of " + most(limits.maxRegionBytes()) + " bytes"));
        lines.add(row("largest message", most(limits.maxMessageBytes()) + " bytes"));
        lines.add(row("scatter entries", most(limits.maxScatterEntries())));
        lines.add(row("READs in flight", most(limits.maxReadsIn()) + " in, " + most(limits.maxReadsOut()) + " out"));
        lines.add(row("atomics", limits.atomics() ? "yes" : "no"));
        lines.add(row("ordering", adapter.isRelaxed() ? "relaxed" : "strict"));
    }

    private static void describeEntry(
            AdapterRegistry registry, AdapterRegistry.Listing listing, DatEntry entry, List<String> lines) {
        lines.add("dat.conf entry " + entry.name() + ": " + entry.apiVersion() + ", "
                + (entry.threadSafe() ? "threadsafe" : "nonthreadsafe") + ", "
                + (entry.isDefault() ? "default" : "nondefault") + "; provider " + entry.providerName());
        try (Adapter adapter = registry.openEntry(listing, entry, LOOK)) {
            lines.add("  device " + adapter.attributes().name() + ", port "
                    + adapter.attributes().port() + ", address "
                    + adapter.address().getHostAddress());
        } catch (IOException failure) {
            lines.add("  cannot be used: " + failure.getMessage());
        }
        lines.add("");
    }

    /** Drivers say "no limit" with all bits set. */
    private static String most(long limit) {
        return limit < 0 || limit == Long.MAX_VALUE ? "unlimited" : Terminal.number(limit);
    }

    private static String row(String label, @Nullable String value) {
        return String.format(Locale.ROOT, "    %-20s%s", label, value);
    }
}
