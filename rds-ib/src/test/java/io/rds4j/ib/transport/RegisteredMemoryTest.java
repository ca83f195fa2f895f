package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RegionOption;
import io.rds4j.core.testing.Await;
import io.rds4j.core.transport.Atomic;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.AdapterRequest;
import io.rds4j.ib.transport.onesided.DeviceAtomics;
import io.rds4j.ib.transport.onesided.PeerRegions;
import io.rds4j.ib.transport.onesided.TransferMemory;
import io.rds4j.ib.transport.ring.BlockPool;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.OptionalLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How a transport registers memory, and its atomics from other transports, on the soft adapter. */
class RegisteredMemoryTest {
    private static final long BY_PROCESSOR = -77;

    private final ByteBuffer word = ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder());
    private Adapter adapter;
    private ProtectionDomain domain;
    private BlockPool pool;
    private MemoryRegion region;
    private DeviceAtomics atomics;

    @BeforeEach
    void open() throws IOException {
        adapter = AdapterRegistry.standard().open("soft", AdapterRequest.on(null, 0));
        domain = adapter.context().createProtectionDomain();
        pool = new BlockPool(domain);
        region = domain.register(word, Side.ALL_RIGHTS);
        atomics = new DeviceAtomics(adapter, domain, pool);
    }

    @AfterEach
    void close() {
        atomics.onLastLinkFreed();
        adapter.close();
        assertThat(pool.blocksInUse()).isZero();
    }

    @Test
    void anAtomicGoesThroughTheDeviceExactlyWhileAPeerCouldUseIt() {
        Atomic add = new Atomic.Add(5, 0);
        assertThat(update(add, region.remoteKey())).hasValue(BY_PROCESSOR);

        atomics.beforeLink();
        assertThat(update(add, region.remoteKey())).hasValue(0);
        assertThat(update(new Atomic.Swap(5, 0xFF, -1, -1), region.remoteKey())).hasValue(5);
        assertThat(update(new Atomic.Add(1, 0x80), region.remoteKey())).hasValue(0xFF);
        assertThat(word.getLong(0)).isZero();

        atomics.onLastLinkFreed();
        assertThat(update(add, region.remoteKey())).hasValue(BY_PROCESSOR);
    }

    @Test
    void anAtomicThatTheDeviceFailsIsNotCalledDoneAndALaterOneWorks() throws Exception {
        atomics.beforeLink();
        Atomic add = new Atomic.Add(5, 0);
        assertThatThrownBy(() -> update(add, ~region.remoteKey())).isInstanceOf(UncheckedIOException.class);
        Await.until(
                "atomics are taken again", () -> update(add, region.remoteKey()).isPresent());
        assertThat(word.getLong(0)).isEqualTo(5);
    }

    @Test
    void onlyOurOwnBlocksMayBeWrittenOutOfOrder() throws IOException {
        List<Boolean> relaxed = new ArrayList<>();
        ProtectionDomain watched = new ProtectionDomain() {
            @Override
            public MemoryRegion register(ByteBuffer memory, int rights) throws IOException {
                relaxed.add((rights & MemoryRegion.RELAXED_ORDERING) != 0);
                return domain.register(memory, rights);
            }

            @Override
            public void close() {}
        };

        new TransferMemory(watched, new BlockPool(watched)).pin(word, true);
        new PeerRegions(watched, adapter.attributes(), atomics).register(word, EnumSet.allOf(RegionOption.class));

        assertThat(relaxed).containsExactly(true, false, false);
    }

    private OptionalLong update(Atomic change, int key) {
        return atomics.update(new RdmaRequest.Update(key, region.remoteAddress(), change), () -> BY_PROCESSOR);
    }
}
