package io.rds4j;

import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatNoException;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BuilderTest {
    private final RdsNode.Builder builder = RdsNode.builder();

    @Test
    void aNodeNeedsAnAddressUnlessItOnlyDials() {
        assertThatIllegalStateException().isThrownBy(builder::build).withMessageContaining("needs an address");
    }

    @Test
    void aMissingImplementationIsNamed() {
        assertThatIllegalStateException().isThrownBy(builder.dialOnly()::open).withMessageContaining("rds-core");
        assertThatIllegalStateException()
                .isThrownBy(() -> RdsNode.open("127.0.0.1"))
                .withMessageContaining("rds-core");
    }

    @Test
    void aBadAddressIsRefusedWhereItIsGiven() {
        assertThatExceptionOfType(InvalidAddressException.class).isThrownBy(() -> builder.address("10.0.0.7:7000"));
    }

    @Test
    void aNameHasUpTo255BytesOfUtf8() {
        assertThatNoException()
                .isThrownBy(() -> builder.name("a")
                        .name("a".repeat(255))
                        .name("\u20ac".repeat(85))
                        .name("rack 7/db"));
        for (String name : List.of("", "a".repeat(256), "\u20ac".repeat(85) + "a")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> builder.name(name))
                    .withMessageContaining("1 to 255 bytes");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, '\n', 0x1B, 0x7F, 0x9B, 0x2028, 0x202E, 0xD800})
    void aNameHasNoControlCharacters(int character) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.name("db" + (char) character))
                .withMessageContaining("no control characters");
    }

    @Test
    void theForgetTimeIsPositiveAndTheLingerMayBeZero() {
        assertThatNoException()
                .isThrownBy(() -> builder.forgetTime(Duration.ofNanos(1)).linger(Duration.ZERO));
        for (Duration time : List.of(Duration.ZERO, Duration.ofNanos(-1))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> builder.forgetTime(time))
                    .withMessageContaining("forget time");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> builder.linger(Duration.ofNanos(-1)))
                .withMessageContaining("linger");
    }

    @Test
    void theMemoryLimitRunsFrom8MibTo16Gib() {
        assertThatNoException().isThrownBy(() -> builder.memoryLimit(8L << 20).memoryLimit(16L << 30));
        for (long bytes : new long[] {-1, (8L << 20) - 1, (16L << 30) + 1}) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> builder.memoryLimit(bytes))
                    .withMessageContaining("from 8 MiB to 16 GiB, not " + bytes);
        }
    }
}
