package io.rds4j.trials.fences;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class FencesTrial {
    /** The limit leaves jcstress the time to report a test that hangs. */
    @Test
    @Timeout(300)
    void eachRaceRunsAndNoneHasAForbiddenOutcome() throws Exception {
        List<String> defaultCompiler = List.of("-jvmArgs", "-XX:+UseSerialGC");
        assertThat(Jcstress.run(Path.of("target", "fences"), "Races", 1, defaultCompiler))
                .isEmpty();
    }
}
