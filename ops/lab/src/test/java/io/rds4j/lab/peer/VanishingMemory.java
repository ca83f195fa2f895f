package io.rds4j.lab.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Errno;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** Takes memory away from under RDMA in the two ways that Java allows. The JVM and both nodes must live on. */
public final class VanishingMemory {
    private static final int BYTES = 1 << 20;

    private VanishingMemory() {}

    /** Takes {@code tcp} or {@code soft}. */
    public static void main(String[] arguments) throws Exception {
        try (RdsNode near = open(arguments[0]);
                RdsNode far = open(arguments[0])) {
            RdsSocket user = Rig.bind(near);
            RdsSocket owner = Rig.bind(far);
            if (Runtime.version().feature() >= 22) {
                useArenas(owner);
            }
            Region region = owner.getRegion(truncatedMapping(), RegionOption.READ, RegionOption.WRITE);
            RemoteBuffer remote = user.remote(owner.localAddress(), region.cookie());
            for (Callable<CompletableFuture<?>> operation : List.<Callable<CompletableFuture<?>>>of(
                    () -> remote.readAsync(0, ByteBuffer.allocate(1000)),
                    () -> remote.writeAsync(0, ByteBuffer.allocate(1000)),
                    () -> remote.fetchAndAddAsync(0, 1),
                    () -> remote.readAsync(0, ByteBuffer.allocate(BYTES)))) {
                assertThat(Rdma.outcome(operation.call())).isNotEqualTo(RdmaOutcome.SUCCESS);
                Traffic.pass(user, owner.localAddress(), owner);
            }
        }
        System.out.println("lived on");
    }

    private static RdsNode open(String transport) throws IOException {
        return (transport.equals("tcp")
                        ? Rig.tcp()
                        : RdsNode.builder()
                                .address("127.0.0.1@0")
                                .transport(TransportKind.IB)
                                .adapter(transport))
                .open();
    }

    private static ByteBuffer truncatedMapping() throws IOException {
        try (FileChannel file = FileChannel.open(
                Path.of("mapped"), StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            ByteBuffer mapping = file.map(FileChannel.MapMode.READ_WRITE, 0, BYTES);
            file.truncate(0);
            return mapping;
        }
    }

    private static void useArenas(RdsSocket owner) throws Exception {
        RemoteBuffer own = owner.remote(
                owner.localAddress(), Rdma.open(owner, allocateIn("ofAuto")).cookie());
        own.read(0, allocateIn("global"));
        for (String kind : List.of("ofShared", "ofConfined")) {
            Rdma.assertRefusedWith(Errno.EINVAL, "arena", () -> Rdma.open(owner, allocateIn(kind)));
            Rdma.assertRefusedWith(Errno.EINVAL, "arena", () -> own.read(0, allocateIn(kind)));
        }
    }

    private static ByteBuffer allocateIn(String factory) throws Exception {
        Class<?> arena = Class.forName("java.lang.foreign.Arena");
        Object segment = arena.getMethod("allocate", long.class, long.class)
                .invoke(arena.getMethod(factory).invoke(null), 64L, 8L);
        return (ByteBuffer) Class.forName("java.lang.foreign.MemorySegment")
                .getMethod("asByteBuffer")
                .invoke(segment);
    }
}
