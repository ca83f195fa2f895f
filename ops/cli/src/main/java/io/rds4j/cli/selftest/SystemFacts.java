package io.rds4j.cli.selftest;

import static io.rds4j.cli.node.DeviceDescription.row;

import io.rds4j.cli.console.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What a report says of the machine. It leaves out what a system does not have, and JVM options, which may hold secrets. */
final class SystemFacts {
    private static final Path DEVICES = Path.of("/sys/class/infiniband");

    private SystemFacts() {}

    static List<String> ofMachine() {
        List<String> rows = new ArrayList<>();
        rows.add(row("rds4j", Version.number()));
        rows.add(row("JVM", property("java.vm.name") + " " + Runtime.version() + ", " + property("java.vendor")));
        field(Path.of("/etc/os-release"), "PRETTY_NAME=")
                .ifPresent(name -> rows.add(row("OS", name.replace("\"", ""))));
        rows.add(row("kernel", kernel()));
        rows.add(row(
                "architecture",
                property("os.arch") + ", processors: " + Runtime.getRuntime().availableProcessors()));
        field(Path.of("/proc/self/limits"), "Max locked memory")
                .map(limits -> limits.split(" ", 2)[0])
                .ifPresent(
                        limit -> rows.add(row("locked memory", limit.equals("unlimited") ? limit : limit + " bytes")));
        return rows;
    }

    static String summary() {
        return "rds4j " + Version.number() + ", Java " + property("java.version") + ", " + kernel() + " "
                + property("os.arch");
    }

    static List<String> ofDevice(String name) {
        return name.matches("\\w[\\w.-]*") ? ofDevice(DEVICES.resolve(name)) : List.of();
    }

    static List<String> ofDevice(Path device) {
        List<String> rows = new ArrayList<>();
        Path bus = device.resolve("device/uevent");
        field(bus, "DRIVER=").ifPresent(driver -> rows.add(row("driver", driver)));
        field(device.resolve("device/driver/module/version"), "").ifPresent(it -> rows.add(row("driver version", it)));
        field(bus, "PCI_ID=").ifPresent(id -> rows.add(row("PCI ID", id)));
        field(bus, "PCI_SUBSYS_ID=").ifPresent(id -> rows.add(row("PCI subsystem", id)));
        field(device.resolve("fw_ver"), "").ifPresent(version -> rows.add(row("firmware", version)));
        field(device.resolve("hca_type"), "").ifPresent(type -> rows.add(row("model", type)));
        field(device.resolve("board_id"), "").ifPresent(id -> rows.add(row("board", id)));
        field(device.resolve("node_type"), "").ifPresent(type -> rows.add(row("node type", type)));
        field(device.resolve("parent"), "").ifPresent(parent -> rows.add(row("interface", parent)));
        for (int port = 1; Files.isDirectory(device.resolve("ports/" + port)); port++) {
            String label = "rate of port " + port;
            field(device.resolve("ports/" + port + "/rate"), "").ifPresent(rate -> rows.add(row(label, rate)));
        }
        return rows;
    }

    /** Returns the rest of a file's first line that has this start. */
    private static Optional<String> field(Path file, String start) {
        try {
            return Files.readAllLines(file).stream()
                    .filter(line -> line.startsWith(start))
                    .map(line -> line.substring(start.length()).strip())
                    .filter(value -> !value.isEmpty())
                    .findFirst();
        } catch (IOException absent) {
            return Optional.empty();
        }
    }

    private static String kernel() {
        return property("os.name") + " " + property("os.version");
    }

    private static String property(String name) {
        return System.getProperty(name, "unknown");
    }
}
