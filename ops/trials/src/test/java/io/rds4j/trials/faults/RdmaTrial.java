package io.rds4j.trials.faults;

import static io.rds4j.core.testing.Rig.bind;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdmaOutcome;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.DoubleClose;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.trials.Nodes;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The RDMA faults that are too long or too large for the socket contract. */
class RdmaTrial {
    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void tenThousandDoubleClosesEndEachOperationOnce(TransportKind kind) throws Exception {
        Map<RdmaOutcome, Integer> outcomes = DoubleClose.run(open(kind), open(kind), 10_000);

        assertThat(outcomes).as("the closes met operations at several stages").hasSizeGreaterThan(1);
    }

    /** The file is sparse, so it costs only the pages that are touched. */
    @ParameterizedTest
    @EnumSource
    void theLargestRegionServesItsLastBytesAndNoMore(TransportKind kind, @TempDir Path folder) throws Exception {
        int size = Integer.MAX_VALUE;
        ByteBuffer memory;
        try (FileChannel file = FileChannel.open(
                folder.resolve("region"),
                StandardOpenOption.CREATE,
                StandardOpenOption.READ,
                StandardOpenOption.WRITE)) {
            memory = file.map(FileChannel.MapMode.READ_WRITE, 0, size);
        }
        RdsSocket owner = bind(open(kind));
        RdsSocket user = bind(open(kind));
        RemoteBuffer remote = user.remote(
                owner.localAddress(),
                owner.getRegion(memory, RegionOption.READ, RegionOption.WRITE).cookie());
        int length = 100_000;
        ByteBuffer back = ByteBuffer.allocate(length);

        remote.write(size - length, Rdma.direct(length, 1));
        remote.read(size - length, back);
        Rdma.assertEndsAs(RdmaOutcome.REMOTE_ERROR, () -> remote.write(size - 1, ByteBuffer.allocate(2)));

        Rdma.assertBytes(back, Rdma.direct(length, 1));
        Rdma.assertBytes(memory.slice(size - length, length), back);
        Rdma.assertBytes(memory.slice(0, length), ByteBuffer.allocate(length));
    }

    @ParameterizedTest
    @EnumSource
    void aPeersAddsAndTheOwnersOwnAllCount(TransportKind kind) throws Exception {
        VarHandle word = MethodHandles.byteBufferViewVarHandle(long[].class, ByteOrder.nativeOrder());
        ByteBuffer memory = ByteBuffer.allocateDirect(Long.BYTES);
        RdsSocket owner = bind(open(kind));
        RemoteBuffer remote = bind(open(kind))
                .remote(owner.localAddress(), Rdma.open(owner, memory).cookie());
        int theirs = 10_000;
        long own = 0;

        for (int batch = 0; batch < theirs / 1_000; batch++) {
            CompletableFuture<?>[] adds = new CompletableFuture<?>[1_000];
            for (int i = 0; i < adds.length; i++) {
                adds[i] = remote.fetchAndAddAsync(0, 1);
            }
            for (CompletableFuture<?> all = CompletableFuture.allOf(adds); !all.isDone(); own++) {
                word.getAndAdd(memory, 0, 1L);
            }
        }

        assertThat((long) word.getVolatile(memory, 0)).isEqualTo(own + theirs);
    }

    private RdsNode open(TransportKind kind) throws RdsException {
        return rig.open(Nodes.over(kind));
    }
}
