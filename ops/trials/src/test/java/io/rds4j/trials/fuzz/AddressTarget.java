package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.wire.Hello;
import io.rds4j.spi.AddressRange;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;
import java.util.function.Predicate;

/** An address that parses is printed in a form that parses to the same, and a range holds its first address. */
final class AddressTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) {
        String text = new String(input, StandardCharsets.UTF_8);
        check(
                text,
                RdsAddress::parse,
                address -> RdsAddress.parse(address.toString()).equals(address));
        check(
                text,
                NodeAddress::parse,
                address -> NodeAddress.parse(address.toString()).equals(address));
        check(text, AddressRange::parse, range -> range.contains(range.first()));
    }

    private static <T> void check(String text, Function<String, T> parser, Predicate<T> sound) {
        T parsed;
        try {
            parsed = parser.apply(text);
        } catch (InvalidAddressException refused) {
            assertThat(refused.getMessage()).isEqualTo(Hello.printable(refused.getMessage()));
            return;
        }
        assertThat(parsed).matches(sound);
    }

    @Override
    public List<byte[]> seeds() {
        return FuzzTarget.texts(
                "192.0.2.7:4000",
                "db-1.test@7000:1",
                "[fe80::1%eth0]@0:65535",
                "[::ffff:192.0.2.1]",
                "192.0.2.0/24",
                "[2001:db8::]/32");
    }
}
