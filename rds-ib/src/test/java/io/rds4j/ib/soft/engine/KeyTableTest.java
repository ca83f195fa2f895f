package io.rds4j.ib.soft.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class KeyTableTest {
    @Test
    void everyKeyFindsItsOwnValueThroughGrowthAndRemoval() throws IOException {
        KeyTable<Integer> table = new KeyTable<>(new SplittableRandom(1), Psn.MASK, 5000, "things");
        List<Integer> keys = new ArrayList<>();
        for (int i = 0; i < 5000; i++) {
            keys.add(table.add(i));
        }
        assertThatThrownBy(() -> table.add(0)).hasMessageContaining("limit of 5000 things");
        for (int i = 0; i < 5000; i += 2) {
            table.remove(keys.get(i));
            table.remove(keys.get(i + 1) | 1 << 30);
        }
        for (int i = 0; i < 5000; i++) {
            assertThat(table.get(keys.get(i))).isEqualTo(i % 2 == 0 ? null : i);
        }
        assertThat(table.get(0)).isNull();
    }
}
