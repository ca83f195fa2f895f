package io.rds4j.core.identity;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DepartedAddressesTest {
    private static final int KEPT = 65_536;

    @Test
    void theLatestAreRememberedAndTheOldestAreNot() {
        DepartedAddresses departed = new DepartedAddresses();
        List<NodeAddress> all = IntStream.rangeClosed(0, 2 * KEPT)
                .mapToObj(i -> Names.synthetic("peer " + i))
                .toList();
        assertThat(departed.contains(all.get(0))).isFalse();

        all.forEach(departed::add);

        assertThat(all.subList(KEPT, all.size())).allMatch(departed::contains);
        assertThat(all.subList(0, KEPT)).noneMatch(departed::contains);
    }
}
