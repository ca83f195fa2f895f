package io.rds4j.ib.disni;

import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.ib.disni.jni.NativeException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Explains ENOMEM, which the kernel gives both for the limit on locked memory and for a device that is full. */
final class LockedMemory {
    private static final int EPERM = 1;
    private static final long CAP_IPC_LOCK = 1L << 14;

    /** What a call may lock beyond its estimate: whole pages, and queues that a driver has rounded up. */
    private static final long SLACK_KIB = 256;

    private static final Path LIMITS = Path.of("/proc/self/limits");
    private static final Path STATUS = Path.of("/proc/self/status");
    private static final String FIX = "raise it with 'ulimit -l unlimited', LimitMEMLOCK=infinity in a systemd unit, or"
            + " '--ulimit memlock=-1' for a container";

    private LockedMemory() {}

    /**
     * Returns a failure that names the cause and the fix, or the same failure if it is not for want of memory.
     *
     * @param bytes how much the failed call would have locked
     */
    static IOException explain(NativeException failure, long bytes) {
        try {
            return explain(failure, bytes, Files.readAllLines(LIMITS), Files.readAllLines(STATUS));
        } catch (IOException unreadable) {
            failure.addSuppressed(unreadable);
            return failure;
        }
    }

    static IOException explain(NativeException failure, long bytes, List<String> limits, List<String> status) {
        long limitBytes = number(limits, "Max locked memory");
        long pinnedKib = Math.max(0, number(status, "VmPin:"));
        long neededKib = pinnedKib + (bytes + 1023) / 1024;
        boolean noMemory = failure.errno() == Errno.ENOMEM.number();
        // The kernel says EPERM when the limit is 0.
        if (!noMemory && (failure.errno() != EPERM || limitBytes != 0)) {
            return failure;
        }
        // A process that has pinned more than its limit is exempt from it.
        if (limitBytes < 0 || pinnedKib > limitBytes / 1024 || neededKib + SLACK_KIB <= limitBytes / 1024) {
            return new RdsException(
                    Errno.ENOMEM,
                    "the RDMA device or its driver has no room for more regions or queues (" + failure.getMessage()
                            + "); 'rdma resource show' lists who holds them",
                    failure);
        }
        return new RdsException(
                Errno.ENOMEM,
                "RDMA needs at least " + neededKib + " KiB of locked memory and the limit (RLIMIT_MEMLOCK) is "
                        + limitBytes / 1024 + " KiB; " + FIX,
                failure);
    }

    /** Returns a line about the limit, if one binds this process. */
    static Optional<String> obstacle() {
        return limit().map(bytes -> "locked memory (RLIMIT_MEMLOCK) is limited to " + bytes / 1024 + " KiB; " + FIX);
    }

    /** Returns the limit in bytes, if one binds this process. */
    static Optional<Long> limit() {
        try {
            return limit(Files.readAllLines(LIMITS), Files.readAllLines(STATUS));
        } catch (IOException unreadable) {
            return Optional.empty();
        }
    }

    static Optional<Long> limit(List<String> limits, List<String> status) {
        long limitBytes = number(limits, "Max locked memory");
        boolean exempt = field(status, "CapEff:", "[0-9a-f]{1,16}")
                .filter(bits -> (Long.parseUnsignedLong(bits, 16) & CAP_IPC_LOCK) != 0)
                .isPresent();
        return limitBytes < 0 || exempt ? Optional.empty() : Optional.of(limitBytes);
    }

    /** Returns the first field after a label, or -1 if it is missing or not a number, as "unlimited" is. */
    private static long number(List<String> lines, String label) {
        return field(lines, label, "[0-9]{1,18}").map(Long::parseLong).orElse(-1L);
    }

    private static Optional<String> field(List<String> lines, String label, String pattern) {
        return lines.stream()
                .filter(line -> line.startsWith(label))
                .map(line -> line.substring(label.length()).strip().split("\\s+", 2)[0])
                .filter(field -> field.matches(pattern))
                .findFirst();
    }
}
