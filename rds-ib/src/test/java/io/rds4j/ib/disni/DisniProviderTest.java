package io.rds4j.ib.disni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NoDeviceException;
import io.rds4j.TransportKind;
import io.rds4j.core.transport.TransportProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.ServiceLoader;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** This JVM lacks DiSNI's flags, so any test that went on to native code would hear about those instead. */
class DisniProviderTest {
    @TempDir
    Path devices;

    @Test
    void aNodeCanFindTheTransport() {
        assertThat(ServiceLoader.load(TransportProvider.class))
                .extracting(TransportProvider::kind)
                .contains(TransportKind.IB);
    }

    @Test
    void aMachineWithNoDeviceSaysSo() {
        assertRefused(
                "10.0.0.1", null, System.getProperty("os.name").equals("Linux") ? "no RDMA device" : "needs Linux");
    }

    @ParameterizedTest
    @ValueSource(strings = {"soft", "mlx5_9"})
    void anUnknownNameListsWhatExists(String name) throws IOException {
        addDevices();
        assertRefused("10.0.0.1", name, "no RDMA device named '" + name + "': this machine has mlx5_0, rxe0");
    }

    @ParameterizedTest
    @ValueSource(strings = {"0.0.0.0", "::", "127.0.0.1", "::1"})
    void noDeviceHasAWildcardOrLoopbackAddress(String address) throws IOException {
        addDevices();
        assertRefused(address, null, "no RDMA device has the address").hasNoCause();
    }

    @Test
    void missingFlagsAreNamed() throws IOException {
        addDevices();
        String nativeAccess = Runtime.version().feature() >= 24 ? " --enable-native-access=ALL-UNNAMED" : "";
        assertRefused("10.0.0.1", "rxe0", "with --add-exports java.base/sun.nio.ch=ALL-UNNAMED" + nativeAccess + " (")
                .hasCauseInstanceOf(IllegalAccessException.class);
    }

    @Test
    void aLockedMemoryFailureNamesTheLimitTheNeedAndTheFix() {
        NativeException failure = new NativeException("ibv_reg_mr: Cannot allocate memory", 12);
        List<String> status = List.of("VmLck:\t       0 kB", "VmPin:\t      16 kB");
        assertThat(LockedMemory.explain(failure, 1 << 20, List.of("Max locked memory   65536   65536   bytes"), status))
                .hasMessageContainingAll("at least 1040 KiB", "is 64 KiB", "ulimit -l unlimited", "ENOMEM");
        assertThat(LockedMemory.explain(failure, 1 << 20, List.of("Max locked memory unlimited unlimited"), status))
                .isSameAs(failure);
    }

    private void addDevices() throws IOException {
        Files.createDirectory(devices.resolve("rxe0"));
        Files.createDirectory(devices.resolve("mlx5_0"));
    }

    private AbstractThrowableAssert<?, ?> assertRefused(String address, String name, String reason) {
        return assertThatThrownBy(() -> new DisniProvider(devices.toFile()).open(InetAddress.getByName(address), name))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining(reason);
    }
}
