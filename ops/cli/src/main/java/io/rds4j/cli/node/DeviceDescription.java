package io.rds4j.cli.node;

import io.rds4j.cli.console.Terminal;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.PortState;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The rows that describe an open device, in the listing and in a test's report. */
public final class DeviceDescription {
    private DeviceDescription() {}

    public static List<String> of(Adapter adapter) throws IOException {
        List<String> lines = new ArrayList<>();
        DeviceAttributes limits = adapter.attributes();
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
        return lines;
    }

    /** Drivers say "no limit" with all bits set. */
    private static String most(long limit) {
        return limit < 0 || limit == Long.MAX_VALUE ? "unlimited" : Terminal.number(limit);
    }

    public static String row(String label, @Nullable String value) {
        return String.format(Locale.ROOT, "    %-20s%s", label, value);
    }
}
