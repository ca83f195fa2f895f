package io.rds4j.ib.verbs.support;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.verbs.MemoryRegion;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class IoAddressesTest {
    private static final ByteBuffer MEMORY = ByteBuffer.allocateDirect(2 << 20);

    @ParameterizedTest
    @CsvSource({"4096, true, 4", "65536, true, 4", "4096, false, 64"})
    void noTwoRegionsOverlapWithinThePromisedSpan(int pageBytes, boolean cookies, long gibibytes) {
        SplittableRandom random = new SplittableRandom(pageBytes);
        IoAddresses addresses = new IoAddresses(random, pageBytes);
        TreeMap<Long, Long> ends = new TreeMap<>();
        for (long left = gibibytes << 30; ; ) {
            ByteBuffer memory = MEMORY.slice(random.nextInt(1 << 20), 1 + random.nextInt(1 << 20));
            left -= memory.capacity() + pageBytes;
            if (left < 0) {
                return;
            }
            long start = addresses.next(memory, cookies ? MemoryRegion.SHORT_ADDRESS : 0);
            assertThat(start).isBetween(0L, (1L << (cookies ? 32 : 47)) - 1);
            assertThat(start % pageBytes).isEqualTo(memory.alignmentOffset(0, pageBytes));
            Map.Entry<Long, Long> nearest = ends.lowerEntry(start + memory.capacity());
            assertThat(nearest == null || nearest.getValue() <= start).isTrue();
            ends.put(start, start + memory.capacity());
        }
    }

    @Test
    void eachRunStartsSomewhereElse() {
        Set<Long> firsts = new HashSet<>();
        for (int seed = 0; seed < 100; seed++) {
            firsts.add(new IoAddresses(new SplittableRandom(seed), 4096).next(MEMORY, MemoryRegion.SHORT_ADDRESS));
        }
        assertThat(firsts).hasSize(100);
    }
}
