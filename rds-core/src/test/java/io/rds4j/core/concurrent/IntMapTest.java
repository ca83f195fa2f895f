package io.rds4j.core.concurrent;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class IntMapTest {
    @Property(seed = "2", tries = 100)
    void itAgreesWithAHashMap(@ForAll long seed) {
        Random random = new Random(seed);
        IntMap<Integer> map = new IntMap<>();
        Map<Integer, Integer> model = new HashMap<>();

        for (int step = 0; step < 500; step++) {
            int key = (random.nextInt(12) - 6) << 16 | random.nextInt(6);
            assertThat(map.get(key)).isEqualTo(model.get(key));
            if (model.remove(key) != null) {
                map.remove(key);
            } else {
                map.put(key, step);
                model.put(key, step);
            }
        }

        List<Integer> values = new ArrayList<>();
        map.forEach(values::add);
        assertThat(values).hasSize(map.size()).containsExactlyInAnyOrderElementsOf(model.values());
    }
}
