package io.rds4j.ib.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.Errno;
import io.rds4j.NoDeviceException;
import io.rds4j.ib.adapter.FakeProvider.FakeDevice;
import io.rds4j.ib.adapter.FakeProvider.Step;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.DeviceAttributes.Ordering;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** One device under many handles: opening, failing to, and closing. */
class SharingTest extends RegistryFixture {
    @Test
    void handlesShareADeviceWhichClosesWithTheLast() throws IOException {
        registry.register("alias", provider);
        Adapter first = registry.open("rxe0", on("10.0.0.1"));
        Adapter second = registry.open("alias", on("10.0.0.2"));
        assertThat(provider.open).singleElement().extracting("attributeQueries").isEqualTo(1);
        assertThat(second.attributes()).isSameAs(first.attributes());
        assertThat(second.address()).isEqualTo(address("10.0.0.2"));
        first.close();
        first.close();
        assertThat(context(first).closes).isEqualTo(1);
        assertThat(provider.open).hasSize(1);
        second.close();
        assertThat(provider.open).isEmpty();
        registry.open("rxe0", ANY);
        assertThat(provider.open).hasSize(1);
    }

    @Test
    void eachHandleMakesItsObjectsOnAContextOfItsOwn() throws IOException {
        Adapter first = registry.open("rxe0", ANY);
        assertThat(registry.open("rxe0", ANY).context()).isNotSameAs(first.context());
        registry.open("hca", ANY);
        assertThat(provider.open).hasSize(2);
    }

    @Test
    void aRemovedDeviceIsNotSharedWithNewHandles() throws IOException {
        Adapter old = registry.open("rxe0", ANY);
        provider.open.get(0).raise(AsyncEvent.Type.DEVICE_REMOVED);
        Adapter fresh = registry.open("rxe0", ANY);
        assertThat(old.whyGone()).contains("was removed");
        assertThat(fresh.whyGone()).isNull();
        FakeDevice second = provider.open.get(1);
        old.close();
        assertThat(provider.open).containsExactly(second);
    }

    @Test
    void aRemovalDuringAnOpenFailsThatOpen() throws IOException {
        Adapter first = registry.open("rxe0", ANY);
        FakeContext late = new FakeContext();
        provider.contexts = () -> {
            provider.open.get(0).raise(AsyncEvent.Type.DEVICE_REMOVED);
            return late;
        };
        assertRefused(() -> registry.open("rxe0", ANY), Errno.ENODEV, "rxe0", "was removed");
        assertThat(late.closes).isEqualTo(1);
        assertThat(provider.open).hasSize(1);
        first.close();
        assertThat(provider.open).isEmpty();
    }

    @Test
    void aGracefulCloseFailsWhileObjectsAreOpen() throws IOException {
        Adapter adapter = registry.open("rxe0", ANY);
        context(adapter).objects = 2;
        assertRefused(adapter::closeGracefully, Errno.EINVAL, "objects still open: 2");
        assertThat(context(adapter).closes).isZero();
        context(adapter).objects = 0;
        adapter.closeGracefully();
        adapter.closeGracefully();
        assertThat(provider.open).isEmpty();
    }

    @Test
    void anAbruptCloseDestroysItsOwnObjectsOnly() throws IOException {
        Adapter adapter = registry.open("rxe0", ANY);
        Adapter other = registry.open("rxe0", ANY);
        context(adapter).objects = 2;
        context(other).objects = 3;
        adapter.close();
        assertThat(context(adapter).objects).isZero();
        assertThat(context(other).objects).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({
        "STRICT,             true,  true,  false",
        "STRICT,             true,  false, false",
        "STRICT,             false, true,  false",
        "STRICT,             false, false, false",
        "RELAXED,            false, true,  false",
        "RELAXED,            false, false, false",
        "RELAXED,            true,  true,  true",
        "RELAXED_ON_REQUEST, true,  true,  true",
        "RELAXED_ON_REQUEST, true,  false, false",
        "RELAXED_ON_REQUEST, false, true,  false",
        "RELAXED_ON_REQUEST, false, false, false"
    })
    void orderingIsRelaxedOnlyIfAllThreeAgree(Ordering device, boolean platform, boolean aware, boolean relaxed)
            throws IOException {
        provider.ordering = device;
        host.allowsRelaxed = platform;
        assertThat(registry.open(aware ? "RO_AWARE_rxe0" : "rxe0", ANY).isRelaxed())
                .isEqualTo(relaxed);
        assertThat(provider.open.get(0).lastRelaxed).isEqualTo(relaxed);
    }

    @ParameterizedTest
    @CsvSource({
        "amd64, , false",
        "x86_64, false, false",
        "aarch64, , true",
        "aarch64, false, true",
        "aarch64, true, false",
        "aarch64, '', false"
    })
    void theProcessorOrTheAdministratorMayForbidIt(String processor, String strict, boolean allowed) {
        assertThat(HostEnvironment.allowsRelaxedOrdering(processor, strict)).isEqualTo(allowed);
    }

    @Test
    void anUnawareCallerIsRefusedWithoutClosingTheDeviceUnderAnother() throws IOException {
        provider.ordering = Ordering.RELAXED;
        assertRefused(() -> registry.open("rxe0", ANY), Errno.EINVAL, "out of order", "RO_AWARE_");
        assertThat(provider.open).isEmpty();
        Adapter first = registry.open("rxe0", ANY.awareOfRelaxedOrdering());
        assertRefused(() -> registry.open("rxe0", ANY), Errno.EINVAL, "out of order");
        assertUnharmed(first);
    }

    @ParameterizedTest
    @EnumSource(names = {"OPEN", "ATTRIBUTES", "ADDRESS", "CONTEXT"})
    void aFirstOpenThatFailsLeavesNothing(Step step) throws IOException {
        assertEachFailureIsPassedOn(step);
        assertThat(provider.open).isEmpty();
        assertUnharmed(registry.open("rxe0", ANY));
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVES", "CONTEXT"})
    void aSecondOpenThatFailsLeavesTheFirst(Step step) throws IOException {
        Adapter first = registry.open("rxe0", ANY);
        assertEachFailureIsPassedOn(step);
        assertUnharmed(first);
    }

    @Test
    void aContextThatCannotBeOpenedIsADeviceThatCannotBeUsed() {
        provider.failAt(Step.CONTEXT, new IOException("too many open files"));
        assertThatThrownBy(() -> registry.open("rxe0", on("10.0.0.1")))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining("cannot use rxe0: too many open files")
                .hasCause(provider.failure);
        assertThat(provider.open).isEmpty();
    }

    @Test
    void aTakenPortIsPassedOn() {
        provider.automatic = true;
        provider.takenUdpPorts.add(4791);
        assertThatThrownBy(() -> registry.open("rxe0", ANY)).isInstanceOf(AddressInUseException.class);
        assertThatThrownBy(() -> registry.openAutomatic(ANY)).isInstanceOf(AddressInUseException.class);
    }

    @Test
    void opensAndClosesMayRaceWithEachOtherAndWithEvents() throws Exception {
        Callable<Void> user = () -> {
            for (int i = 0; i < 300; i++) {
                try (Adapter adapter = registry.open("rxe0", ANY)) {
                    List<FakeDevice> open = List.copyOf(provider.open);
                    assertThat(open).hasSize(1);
                    open.get(0).raise(AsyncEvent.Type.QUEUE_PAIR_ERROR, adapter.context(), "mine");
                    assertThat(adapter.events().poll().owner()).isSameAs(adapter.context());
                    assertThat(adapter.events().poll()).isNull();
                }
            }
            return null;
        };
        ExecutorService threads = Executors.newFixedThreadPool(4);
        try {
            for (Future<Void> result : threads.invokeAll(Collections.nCopies(4, user))) {
                result.get();
            }
        } finally {
            threads.shutdown();
        }
        assertThat(provider.open).isEmpty();
    }

    private void assertEachFailureIsPassedOn(Step step) {
        provider.failAt(step, new IllegalStateException("a bug"));
        assertThatThrownBy(() -> registry.open("rxe0", ANY)).isSameAs(provider.failure);
        provider.failAt(step, new OutOfMemoryError("heap"));
        assertRefused(() -> registry.open("rxe0", ANY), Errno.ENOMEM, "no memory");
        provider.failing = null;
    }

    /** It still hears its device, and holds the only reference. */
    private void assertUnharmed(Adapter adapter) {
        assertThat(provider.open).hasSize(1);
        provider.open.get(0).raise(AsyncEvent.Type.PORT_DOWN);
        assertThat(adapter.events().poll().type()).isEqualTo(AsyncEvent.Type.PORT_DOWN);
        adapter.close();
        assertThat(provider.open).isEmpty();
    }
}
