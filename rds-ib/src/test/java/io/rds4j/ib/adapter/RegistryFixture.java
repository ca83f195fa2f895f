package io.rds4j.ib.adapter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.rds4j.Errno;
import io.rds4j.RdsException;
import io.rds4j.ib.verbs.DeviceQuery;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** A registry of its own, with a fake in the place of DiSNI. */
abstract class RegistryFixture {
    static final AdapterRequest ANY = AdapterRequest.on(null, DeviceQuery.ROCE_PORT);

    final FakeEnvironment host = new FakeEnvironment();
    final FakeProvider provider = new FakeProvider("disni", "rxe0", "mlx5_1", "hca");
    final AdapterRegistry registry = new AdapterRegistry(host, List.of(provider));

    static InetAddress address(String literal) throws UnknownHostException {
        return InetAddress.getByName(literal);
    }

    static AdapterRequest on(String literal) throws UnknownHostException {
        return AdapterRequest.on(address(literal), DeviceQuery.ROCE_PORT);
    }

    static FakeContext context(Adapter adapter) {
        return (FakeContext) adapter.context();
    }

    static void assertRefused(ThrowingCallable call, Errno errno, String... words) {
        assertThatExceptionOfType(RdsException.class).isThrownBy(call).satisfies(refusal -> {
            assertThat(refusal.errno()).contains(errno);
            assertThat(refusal.getMessage()).contains(words);
        });
    }

    final DeviceQuery lastQuery() {
        return provider.queries.get(provider.queries.size() - 1);
    }
}
