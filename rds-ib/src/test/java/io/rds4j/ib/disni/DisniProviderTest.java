package io.rds4j.ib.disni;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NoDeviceException;
import io.rds4j.TransportKind;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.VerbsProvider;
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
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** This JVM lacks DiSNI's flags, so any test that went on to native code would hear about those instead. */
class DisniProviderTest {
    @TempDir
    Path devices;

    @TempDir
    Path access;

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
    }

    @ParameterizedTest
    @CsvSource({"unlimited, 16", "8388608, 16", "65536, 4096"})
    void aLimitThatWasNotReachedOrDoesNotBindIsNotBlamed(String limit, int pinnedKib) {
        NativeException failure = new NativeException("ibv_reg_mr: Cannot allocate memory", 12);
        assertThat(LockedMemory.explain(
                        failure,
                        1 << 20,
                        List.of("Max locked memory " + limit),
                        List.of("VmPin: " + pinnedKib + " kB")))
                .hasMessageContainingAll("no room for more regions", "ibv_reg_mr", "ENOMEM")
                .hasMessageNotContaining("ulimit");
    }

    @ParameterizedTest
    @CsvSource({
        "1, 4096, 16, 'is an iWARP device'",
        "4, 4096, 16, 'neither InfiniBand nor RoCE'",
        "0, 127, 16, 'has queues of 127 requests and 127 completions'",
        "0, 4096, 0, 'has no RDMA READ'"
    })
    void aDeviceThatCannotWorkHasAReason(int transport, int depth, int reads, String reason) {
        assertThat(DeviceRequirements.lack(transport, device(depth, reads))).contains(reason);
        assertThat(DeviceRequirements.lack(DeviceRequirements.INFINIBAND, device(128, 1)))
                .isNull();
    }

    private static DeviceAttributes device(int depth, int reads) {
        return new DeviceAttributes(
                "d",
                1,
                "",
                0,
                1,
                1,
                1,
                1,
                depth,
                depth,
                1,
                reads,
                reads,
                1,
                1,
                false,
                false,
                DeviceAttributes.Ordering.STRICT);
    }

    @ParameterizedTest
    @CsvSource({",0", "1,8", "67,14", "68,15", "8000,21"})
    void anAckTimeoutIsRoundedUp(String millis, int code) throws IOException {
        assertThat(AckTimeout.parse(millis).code()).isEqualTo(code);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "0", "-1", "8001", "50ms", "99999999999"})
    void aBadAckTimeoutIsNamed(String millis) {
        assertThatThrownBy(() -> AckTimeout.parse(millis))
                .hasMessage("io.rds4j.ackTimeoutMillis must be from 1 to 8000, not '" + millis + "'");
    }

    @Test
    void theRegistryCanFindTheProvider() {
        assertThat(ServiceLoader.load(VerbsProvider.class))
                .filteredOn(VerbsProvider::isAutomatic)
                .extracting(VerbsProvider::name)
                .containsExactly("disni");
    }

    @Test
    void havingNoDeviceIsTheFirstObstacle() {
        assertThat(provider().deviceNames()).isEmpty();
        assertThat(provider().obstacles().get(0)).containsAnyOf("no RDMA device", "needs Linux");
        assertThat(provider().obstacles()).noneMatch(line -> line.contains("rdma_cm"));
    }

    @Test
    void withADeviceTheObstaclesAreFlagsAndMissingFiles() throws IOException {
        addDevices();
        assertThat(provider().deviceNames()).containsExactly("mlx5_0", "rxe0");
        assertThat(provider().obstacles())
                .anyMatch(line -> line.contains("--add-exports"))
                .anyMatch(line -> line.contains("lacks rdma_cm; run 'modprobe"));
        Files.createFile(access.resolve("rdma_cm"));
        assertThat(provider().obstacles()).anyMatch(line -> line.contains("lacks uverbs files"));
        Files.createFile(access.resolve("uverbs0"));
        assertThat(provider().obstacles()).noneMatch(line -> line.contains(access.toString()));
    }

    @Test
    void aLimitOnLockedMemoryBindsUnlessTheProcessIsExempt() {
        List<String> limited = List.of("Max locked memory   65536   65536   bytes");
        List<String> ordinary = List.of("CapEff:\t0000000000000000");
        assertThat(LockedMemory.limit(limited, ordinary)).hasValue(65536L);
        assertThat(LockedMemory.limit(limited, List.of("CapEff:\t0000000000004000")))
                .isEmpty();
        assertThat(LockedMemory.limit(List.of("Max locked memory unlimited unlimited"), ordinary))
                .isEmpty();
    }

    private DisniProvider provider() {
        return new DisniProvider(devices.toFile(), access.toFile());
    }

    private void addDevices() throws IOException {
        Files.createDirectory(devices.resolve("rxe0"));
        Files.createDirectory(devices.resolve("mlx5_0"));
    }

    private AbstractThrowableAssert<?, ?> assertRefused(String address, String name, String reason) {
        return assertThatThrownBy(
                        () -> provider().open(new DeviceQuery(name, 0, InetAddress.getByName(address), 0), event -> {}))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining(reason);
    }
}
