package io.rds4j.core.buffer;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the JVM's limit on direct memory, and how much is in use. Thread-safe. */
abstract class DirectMeter {
    private static final Pattern OPTION =
            Pattern.compile("(?:-XX:)?MaxDirectMemorySize=(?:0[xX](\\p{XDigit}+)|(\\d+))([kKmMgGtT]?)");

    private final long limit;

    private DirectMeter(List<String> jvmOptions) {
        limit = limitIn(jvmOptions, Runtime.getRuntime().maxMemory());
    }

    static DirectMeter ofThisJvm() {
        return ModuleLayer.boot().findModule("java.management").isPresent() ? new Managed() : new Unmanaged();
    }

    /** The last option wins, as in the JVM. */
    static long limitIn(List<String> jvmOptions, long otherwise) {
        long found = otherwise;
        for (String option : jvmOptions) {
            Matcher size = OPTION.matcher(option);
            if (size.matches()) {
                long number = size.group(1) != null ? Long.parseLong(size.group(1), 16) : Long.parseLong(size.group(2));
                String unit = size.group(3).toLowerCase(Locale.ROOT);
                found = unit.isEmpty() ? number : number << (10 * (1 + "kmgt".indexOf(unit)));
            }
        }
        return found;
    }

    final long limit() {
        return limit;
    }

    abstract long used();

    ByteBuffer allocate(int bytes) {
        return ByteBuffer.allocateDirect(bytes);
    }

    private static final class Managed extends DirectMeter {
        private final BufferPoolMXBean pool = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(bean -> bean.getName().equals("direct"))
                .findAny()
                .orElseThrow();

        Managed() {
            super(ManagementFactory.getRuntimeMXBean().getInputArguments());
        }

        @Override
        long used() {
            return pool.getTotalCapacity();
        }
    }

    /** For a runtime that was linked without {@code java.management}. It sees only our own buffers. */
    private static final class Unmanaged extends DirectMeter {
        private final ReferenceQueue<ByteBuffer> collected = new ReferenceQueue<>();
        private final Map<Reference<?>, Integer> sizes = new HashMap<>();
        private long used;

        Unmanaged() {
            super(Stream.of(
                            variable("JAVA_TOOL_OPTIONS"),
                            variable("JDK_JAVA_OPTIONS"),
                            ProcessHandle.current().info().arguments().stream().flatMap(Stream::of),
                            variable("_JAVA_OPTIONS"))
                    .flatMap(options -> options)
                    .toList());
        }

        private static Stream<String> variable(String name) {
            return Pattern.compile("\\s+").splitAsStream(Objects.requireNonNullElse(System.getenv(name), ""));
        }

        @Override
        synchronized long used() {
            for (Reference<?> gone; (gone = collected.poll()) != null; ) {
                Integer size = sizes.remove(gone);
                used -= size == null ? 0 : size;
            }
            return used;
        }

        @Override
        ByteBuffer allocate(int bytes) {
            ByteBuffer buffer = super.allocate(bytes);
            synchronized (this) {
                sizes.put(new PhantomReference<>(buffer, collected), bytes);
                used = used() + bytes;
            }
            return buffer;
        }
    }
}
