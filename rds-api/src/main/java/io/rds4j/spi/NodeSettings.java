package io.rds4j.spi;

import io.rds4j.NodeAddress;
import io.rds4j.TransportKind;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** A builder's checked values. Not for applications; {@link io.rds4j.RdsNode.Builder} describes each. */
public record NodeSettings(
        List<Local> locals,
        boolean dialOnly,
        @Nullable String name,
        Set<TransportKind> transports,
        @Nullable String adapter,
        Duration forgetTime,
        Duration silenceLimit,
        Duration linger,
        long memoryLimit,
        boolean busyPoll,
        int ioThreads,
        List<AddressRange> allowed,
        @Nullable SSLContext tls,
        List<Secret> secrets,
        List<AddressRange> trustedKernels) {

    /** The longest node name, in bytes of UTF-8. */
    public static final int MAX_NAME_BYTES = 255;

    /** Stands for the memory limit that suits the JVM, which the provider works out. */
    public static final long DEFAULT_MEMORY_LIMIT = 0;

    /** Stands for as many I/O threads as the load needs. */
    public static final int DEFAULT_IO_THREADS = 0;

    /** The most I/O threads that can be asked for. */
    public static final int MAX_IO_THREADS = 256;

    /** One local address, and what peers should dial to reach it if that differs. */
    public record Local(NodeAddress address, @Nullable NodeAddress advertised) {}
}
