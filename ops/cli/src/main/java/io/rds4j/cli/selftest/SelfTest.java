package io.rds4j.cli.selftest;

import io.rds4j.cli.console.CommandFailure;
import io.rds4j.cli.console.StandardOutput;
import io.rds4j.cli.console.StopSignal;
import io.rds4j.cli.node.DeviceDescription;
import io.rds4j.cli.selftest.steps.Deadline;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.verbs.VerbsProvider;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Tests each device in a child JVM, and gives the verdict. This process opens no device, so no driver can stop it. */
public final class SelfTest {
    /** With many devices, each gets at least the timeout divided by this, while time remains. */
    private static final int MIN_SHARE_DIVISOR = 3;

    private final Plan plan;
    private final List<String> arguments;
    private final StopSignal stop;
    private final Report report;

    /** The arguments are the command line, which each child is given too. */
    public SelfTest(Plan plan, List<String> arguments, StopSignal stop) {
        this.plan = plan;
        this.arguments = arguments;
        this.stop = stop;
        report = new Report(new StandardOutput(stop));
    }

    /**
     * Prints the report, and returns whether the verdict is a pass.
     *
     * @throws CommandFailure if there is nothing to test
     */
    public boolean run() throws IOException, InterruptedException {
        Deadline end = Deadline.after(
                plan.timeout().minusMillis(ManagementFactory.getRuntimeMXBean().getUptime()));
        report.add("rds4j device test");
        for (String fact : SystemFacts.ofMachine()) {
            report.add(fact);
        }
        boolean named = plan.adapter() != null || plan.local() != null || plan.peer() != null;
        Verdict verdict = named ? test(null, end) : testEach(end);
        if (verdict.kind() == Verdict.Kind.UNAVAILABLE) {
            throw new CommandFailure(verdict.reason());
        }
        report.add("");
        report.add(verdict.line());
        report.release();
        return verdict.isPass();
    }

    private Verdict testEach(Deadline end) throws IOException, InterruptedException {
        List<String> devices = AdapterRegistry.standard().list().providers().values().stream()
                .filter(VerbsProvider::isAutomatic)
                .flatMap(provider -> provider.deviceNames().stream())
                .toList();
        if (devices.isEmpty()) {
            throw new CommandFailure(
                    "this machine has no RDMA device; 'rds devices' says why, and --adapter soft needs none");
        }
        List<Verdict> verdicts = new ArrayList<>();
        for (String device : devices) {
            long left = end.left().toNanos();
            long share = Math.max(
                    left / (devices.size() - verdicts.size()), plan.timeout().toNanos() / MIN_SHARE_DIVISOR);
            Verdict verdict = test(device, Deadline.after(Duration.ofNanos(Math.min(left, share))));
            verdicts.add(new Verdict(verdict.kind(), device + ": " + verdict.reason()));
        }
        Verdict.Kind worst = verdicts.stream()
                .map(Verdict::kind)
                .max(Comparator.naturalOrder())
                .orElseThrow();
        return new Verdict(
                worst,
                verdicts.stream()
                        .filter(verdict -> verdict.kind() == worst || verdict.isPass())
                        .sorted(Comparator.comparing(Verdict::kind).reversed())
                        .map(Verdict::reason)
                        .collect(Collectors.joining(" | ")));
    }

    private Verdict test(@Nullable String device, Deadline end) throws IOException, InterruptedException {
        report.add("");
        report.add("  Device" + (device == null ? "" : " " + device));
        Verdict verdict;
        if (stop.isRequested() || end.hasPassed()) {
            verdict = new Verdict(Verdict.Kind.INCOMPLETE, "Its turn did not come; name it with --adapter.");
            report.add(DeviceDescription.row("not tested", verdict.reason()));
            return verdict;
        }
        try (ChildJvm child = ChildJvm.start(arguments, device, end)) {
            verdict = new Supervisor(plan, child, end, report, stop).run();
            if (verdict.kind() == Verdict.Kind.INCOMPLETE) {
                child.stop();
            }
        }
        if (verdict.kind() == Verdict.Kind.UNAVAILABLE) {
            report.add(DeviceDescription.row("cannot be used", verdict.reason()));
        }
        return verdict;
    }
}
