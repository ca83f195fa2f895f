package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Keeps the targets working between runs of the fuzzer. */
class SeedTrial {
    @ParameterizedTest
    @EnumSource
    void eachTargetTakesItsSeedsWholeAndCutShort(Targets target) throws Exception {
        Targets.fuzzerInitialize(new String[] {target.name()});
        List<byte[]> seeds = target.make().seeds();

        assertThat(seeds).isNotEmpty();
        for (byte[] seed : seeds) {
            Targets.fuzzerTestOneInput(seed);
            Targets.fuzzerTestOneInput(Arrays.copyOf(seed, seed.length / 2));
        }
    }
}
