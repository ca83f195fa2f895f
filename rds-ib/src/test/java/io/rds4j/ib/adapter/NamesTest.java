package io.rds4j.ib.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Errno;
import io.rds4j.NoDeviceException;
import io.rds4j.ib.adapter.FakeProvider.Step;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.VerbsProvider;
import java.io.IOException;
import java.util.List;
import java.util.ServiceConfigurationError;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest extends RegistryFixture {
    @Test
    void theStandardRegistryHasWhatServiceLoaderFinds() {
        assertThat(AdapterRegistry.standard().list().providers()).containsKeys("disni", "soft");
    }

    @Test
    void eachListedEntryOpensAsItselfWithoutAnotherReadOfTheFile() throws IOException {
        host.datConf = """
                twin u2.0 threadsafe default disni id.1.0 "rxe0 1" ""
                twin u2.0 threadsafe nondefault disni id.1.0 "hca 1" ""
                """;
        AdapterRegistry.Listing listing = registry.list();
        Adapter first = registry.openEntry(listing, listing.entries().get(0), ANY);
        Adapter second = registry.openEntry(listing, listing.entries().get(1), ANY);
        assertThat(List.of(first.attributes().name(), second.attributes().name()))
                .containsExactly("rxe0", "hca");
        assertThat(host.datConfReads).isEqualTo(1);
    }

    @Test
    void aProviderThatCannotBeLoadedLeavesTheOthers() {
        Iterable<VerbsProvider> found = () -> Stream.of(true, false)
                .<VerbsProvider>map(broken -> {
                    if (broken) {
                        throw new ServiceConfigurationError("its jar is missing");
                    }
                    return provider;
                })
                .iterator();
        AdapterRegistry.Listing listing = new AdapterRegistry(host, found).list();
        assertThat(listing.providers()).containsOnlyKeys("disni");
        assertThat(listing.problems()).containsExactly("a provider cannot be loaded: its jar is missing");
    }

    @Test
    void aNameIsAProviderAnEntryOrADevice() throws IOException {
        host.datConf = entry("roce0", "libdaplofa.so.2", "mlx5_1 2");
        registry.open("disni", ANY).close();
        registry.open("roce0", ANY).close();
        registry.open("RO_AWARE_rxe0", on("10.0.0.1")).close();
        assertThat(provider.queries)
                .containsExactly(
                        new DeviceQuery(null, 0, null, 4791),
                        new DeviceQuery("mlx5_1", 2, null, 4791),
                        new DeviceQuery("rxe0", 0, address("10.0.0.1"), 4791));
    }

    @Test
    void anEntryHidesADeviceExceptFromThoseWhoNameItsProvider() throws IOException {
        host.datConf = entry("rxe0", "disni", "hca");
        assertThat(registry.open("rxe0", ANY).attributes().name()).isEqualTo("hca");
        assertThat(registry.openDevice("disni", "rxe0", ANY).attributes().name())
                .isEqualTo("rxe0");
        assertRefused(() -> registry.openDevice("none", "rxe0", ANY), Errno.ENODEV, "provider named 'none'");
    }

    @Test
    void anUnknownNameListsWhatThereIs() {
        provider.automatic = true;
        host.datConf = entry("roce0", "disni", "") + "typo u2.0\n";
        assertRefused(
                () -> registry.open("typo", ANY),
                Errno.ENODEV,
                "no RDMA device named 'typo': this machine has rxe0, mlx5_1, hca",
                "disni, roce0",
                "'soft'",
                "dat.conf line 2");
    }

    @Test
    void aNameMustBeThereAndUnder256Characters() throws IOException {
        for (String name : new String[] {null, "", "RO_AWARE_", "n".repeat(256)}) {
            assertRefused(() -> registry.open(name, ANY), Errno.EINVAL, "name");
        }
        host.datConf = entry("n".repeat(255), "disni", "");
        registry.open("RO_AWARE_" + "n".repeat(255), ANY).close();
    }

    @Test
    void aProviderRegistersAtRunTimeUntilThatIsClosed() throws IOException {
        FakeProvider own = new FakeProvider("soft", "soft");
        AdapterRegistry.Registration registration = registry.register("lossy", own);
        assertThatIllegalArgumentException().isThrownBy(() -> registry.register("lossy", provider));
        Adapter adapter = registry.open("lossy", ANY);
        registration.close();
        assertRefused(() -> registry.open("lossy", ANY), Errno.ENODEV, "'lossy'");
        assertThat(own.open).hasSize(1);
        adapter.close();
        assertThat(own.open).isEmpty();
        registry.register("lossy", own);
        registration.close();
        assertThat(registry.list().providers()).containsKey("lossy");
    }

    @Test
    void withNoNameOnlyAutomaticProvidersAreTriedAndNoFileIsRead() throws IOException {
        assertRefused(() -> registry.openAutomatic(ANY), Errno.ENODEV, "no RDMA device");
        provider.automatic = true;
        provider.failAt(Step.OPEN, new NoDeviceException("not my address", null));
        FakeProvider second = new FakeProvider("second", "second0");
        second.automatic = true;
        registry.register("second", second);
        assertThat(registry.openAutomatic(ANY).attributes().name()).isEqualTo("second0");
        assertThat(host.datConfReads).isZero();
    }

    @Test
    void aDeviceThatCannotBeUsedIsTheReasonGiven() {
        provider.automatic = true;
        provider.failAt(Step.OPEN, new NoDeviceException("not my address", null));
        assertThatThrownBy(() -> registry.openAutomatic(ANY)).isSameAs(provider.failure);
        FakeProvider second = new FakeProvider("second", "second0");
        second.automatic = true;
        second.failAt(Step.OPEN, new NoDeviceException("no access", new IOException()));
        registry.register("second", second);
        assertThatThrownBy(() -> registry.openAutomatic(ANY)).isSameAs(second.failure);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "disni",
                "libdisni.so",
                "libdaplofa.so.2",
                "libdaploscm.so.2",
                "libdaploucm.so.2",
                "libdaplomcm.so.2",
                "libdaplscm.so.1",
                "/usr/lib64/libdaplcma.so.1"
            })
    void theUsualLibrariesStandForDisni(String library) throws IOException {
        host.datConf = entry("ia", library, "hca 1");
        assertThat(registry.open("ia", ANY).attributes().name()).isEqualTo("hca");
    }

    @Test
    void aLibraryIsNeverLoadedEvenIfItIsThere() {
        String library = System.getProperty("java.home") + "/lib/" + System.mapLibraryName("zip");
        host.datConf = entry("ia", '"' + library + '"', "rxe0 1");
        assertRefused(() -> registry.open("ia", ANY), Errno.ENODEV, "line 1: the library", "stands for no provider");
        assertThat(registry.list().entries()).isEmpty();
        assertThat(provider.queries).isEmpty();
    }

    @Test
    void anEntryCannotTakeAProvidersName() {
        host.datConf = entry("disni", "disni", "hca");
        assertThat(registry.list().problems()).containsExactly("dat.conf line 1: the name 'disni' is a provider's");
    }

    @Test
    void aBadLineLeavesTheOtherNamesWorking() throws IOException {
        host.datConf = "\"\n" + entry("ia", "disni", "hca");
        for (String name : List.of("ia", "rxe0", "disni")) {
            registry.open(name, ANY).close();
        }
        assertThat(provider.queries).hasSize(3);
    }

    @Test
    void aDefaultEntryComesFirstAndThenTheNewestVersion() throws IOException {
        host.datConf = """
                ia u1.2 threadsafe    default    disni a.1.0 "rxe0"   ""
                ia u2.0 threadsafe    nondefault disni a.1.0 "mlx5_1" ""
                ia u2.0 nonthreadsafe nondefault disni a.1.0 "hca"    ""
                """;
        assertThat(deviceOf(ANY)).isEqualTo("rxe0");
        host.datConf = host.datConf.replace("nondefault", "default");
        assertThat(deviceOf(ANY)).isEqualTo("mlx5_1");
    }

    @ParameterizedTest
    @CsvSource({"ib0 0, 10.0.0.1", "10.0.0.9 0, 10.0.0.9", "fd00::9, fd00::9", "[fd00::9] 0, fd00::9"})
    void instanceDataMayBeAnInterfaceOrAnAddress(String instance, String expected) throws IOException {
        host.interfaces.put("ib0", List.of(address("10.0.0.1")));
        host.datConf = entry("ia", "disni", instance);
        for (AdapterRequest request : List.of(ANY, on("0.0.0.0"), on(expected))) {
            try (Adapter adapter = registry.open("ia", request)) {
                assertThat(adapter.address()).isEqualTo(address(expected));
                assertThat(lastQuery()).isEqualTo(new DeviceQuery(null, 0, address(expected), 4791));
            }
        }
        assertRefused(() -> registry.open("ia", on("10.0.0.2")), Errno.ENODEV, "the adapter ia is for", "not 10.0.0.2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mthca0", "10.0.0.256", "fd00::x"})
    void instanceDataThatNamesNothingIsReportedAndNotLookedUp(String instance) {
        host.datConf = "\n" + entry("ia", "disni", instance + " 1");
        assertRefused(() -> registry.open("ia", ANY), Errno.ENODEV, "dat.conf line 2: '" + instance + "' is not");
        assertThat(host.lookedUp).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"rxe0, alpha-ib0", "mlx5_1, alpha-ib5_1", "hca, alpha-ib0"})
    void anAddressComesFromTheHostNameAndIsNeverMadeUp(String device, String hostName) throws IOException {
        provider.driverHasAddress = false;
        assertRefused(() -> registry.open(device, ANY), Errno.ENODEV, "has no IP address");
        host.names.put(hostName, address("10.0.0.7"));
        assertThat(registry.open(device, ANY).address()).isEqualTo(address("10.0.0.7"));
    }

    private String deviceOf(AdapterRequest request) throws IOException {
        return registry.open("ia", request).attributes().name();
    }

    private static String entry(String name, String library, String instance) {
        return name + " u2.0 threadsafe default " + library + " dapl.2.0 \"" + instance + "\" \"\"\n";
    }
}
