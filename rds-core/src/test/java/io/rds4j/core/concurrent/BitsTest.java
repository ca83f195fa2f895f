package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class BitsTest {
    @Test
    void flagsReportTheirOldValueAndLeaveTheOthersAlone() {
        BitFlags flags = new BitFlags();
        flags.set(31);

        assertThat(flags.testAndSet(0)).isFalse();
        assertThat(flags.testAndSet(0)).isTrue();
        assertThat(flags.testAndClear(0)).isTrue();
        assertThat(flags.testAndClear(0)).isFalse();
        assertThat(flags.test(31)).isTrue();
        flags.clear(31);
        assertThat(flags.test(31)).isFalse();
        assertThatThrownBy(() -> flags.set(32)).isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void aFlagExcludesOtherThreads() {
        BitFlags flags = new BitFlags();
        int[] guarded = {0};

        int wins = IntStream.range(0, 400_000)
                .parallel()
                .map(i -> {
                    if (flags.testAndSet(3)) {
                        return 0;
                    }
                    guarded[0]++;
                    flags.clear(3);
                    return 1;
                })
                .sum();

        assertThat(guarded[0]).isEqualTo(wins).isPositive();
    }

    @Property(seed = "1", tries = 50)
    void theByteFormIsLittleEndian(@ForAll Set<Character> ports) {
        BitMap map = new BitMap(1 << 16);
        byte[] expected = new byte[8192];
        for (char port : ports) {
            map.set(port);
            expected[port / 8] |= (byte) (1 << (port % 8));
        }
        ByteBuffer bytes = ByteBuffer.allocate(8192);
        map.writeTo(bytes, 0);
        assertThat(bytes.array()).isEqualTo(expected);

        BitMap copy = new BitMap(1 << 16);
        copy.set(77);
        copy.readFrom(bytes, 0);
        assertThat(IntStream.range(0, 1 << 16).filter(copy::test).mapToObj(port -> (char) port))
                .containsExactlyInAnyOrderElementsOf(ports);
        ports.forEach(copy::clear);
        assertThat(IntStream.range(0, 1 << 16).filter(copy::test)).isEmpty();
    }
}
