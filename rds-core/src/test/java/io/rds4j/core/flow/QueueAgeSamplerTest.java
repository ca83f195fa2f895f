package io.rds4j.core.flow;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class QueueAgeSamplerTest {
    @Test
    void aSteadyBacklogHasItsTrueAgeAndAStalledOneKeepsAgeing() {
        QueueAgeSampler samples = new QueueAgeSampler();
        for (int time = 0; time < 1_000; time++) {
            assertThat(samples.look(Math.max(0, time - 20), time + 1, time)).isEqualTo(Math.min(time, 20));
        }
        for (int time = 1_000; time < 1_000 + 10 * QueueAgeSampler.MOST; time++) {
            assertThat(samples.look(979, time + 1, time)).isEqualTo(time - 979);
        }
    }

    @Test
    void theAgeIsNeverTooHigh() {
        Random random = new Random(9);
        QueueAgeSampler samples = new QueueAgeSampler();
        List<Integer> sentAt = new ArrayList<>();
        int oldest = 0;
        for (int time = 0; time < 50_000; time++) {
            sentAt.add(time);
            oldest += random.nextInt(300) == 0 ? random.nextInt(sentAt.size() - oldest + 1) : 0;
            if (random.nextBoolean()) {
                long truth = oldest == sentAt.size() ? 0 : time - sentAt.get(oldest);
                assertThat(samples.look(oldest, sentAt.size(), time)).isBetween(0L, truth);
            }
        }
    }
}
