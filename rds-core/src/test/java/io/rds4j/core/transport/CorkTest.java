package io.rds4j.core.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CorkTest {
    private final Cork cork = new Cork();
    private final List<Integer> written = new ArrayList<>();

    @Test
    void aRunOfSendsToOneLinkMakesOneWrite() {
        Runnable first = () -> written.add(1);
        Runnable second = () -> written.add(2);
        for (Runnable write : List.of(first, first, first, second, second)) {
            assertThat(cork.tryHold(write)).isTrue();
        }
        assertThat(written).isEmpty();

        cork.uncork();
        cork.uncork();

        assertThat(written).containsExactly(1, 2);
    }

    @Test
    void aWriteIsEitherKeptOrLeftToItsSender() {
        List<Integer> held = IntStream.range(0, 100)
                .filter(link -> cork.tryHold(() -> written.add(link)))
                .boxed()
                .toList();

        cork.uncork();

        assertThat(written).hasSize(64).isEqualTo(held);
    }
}
