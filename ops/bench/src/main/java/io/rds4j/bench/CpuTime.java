package io.rds4j.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/** The run time of all of a process's threads, and the JIT's part in it. It is read from outside, at no cost to the process. */
record CpuTime(long nanos, long compilingNanos) {
    static CpuTime of(ProcessHandle process) throws IOException {
        Path proc = Path.of("/proc", Long.toString(process.pid()));
        if (!Files.exists(proc.resolve("schedstat"))) {
            // This may count in ticks of 10 ms, where the scheduler counts nanoseconds.
            Duration total = process.info()
                    .totalCpuDuration()
                    .orElseThrow(() -> new IOException("this system does not tell a process's CPU time"));
            return new CpuTime(total.toNanos(), 0);
        }
        long total = 0;
        long compiling = 0;
        try (Stream<Path> threads = Files.list(proc.resolve("task"))) {
            for (Path thread : threads.toList()) {
                try {
                    long nanos = Long.parseLong(
                            Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
                    total += nanos;
                    compiling += Files.readString(thread.resolve("comm")).contains("CompilerThre") ? nanos : 0;
                } catch (NoSuchFileException ended) {
                    // The caller sees the total fall, and measures again.
                }
            }
        }
        return new CpuTime(total, compiling);
    }

    CpuTime since(CpuTime before) {
        return new CpuTime(nanos - before.nanos, compilingNanos - before.compilingNanos);
    }
}
