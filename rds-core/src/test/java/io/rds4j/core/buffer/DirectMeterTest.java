package io.rds4j.core.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DirectMeterTest {
    @ParameterizedTest
    @CsvSource({
        "-Xmx1g, 77",
        "-XX:MaxDirectMemorySize=10M, 10485760",
        "-XX:MaxDirectMemorySize=10240k, 10485760",
        "-XX:MaxDirectMemorySize=0xA00000, 10485760",
        "-XX:MaxDirectMemorySize=1T, 1099511627776",
        "-XX:MaxDirectMemorySize=0, 0",
        "MaxDirectMemorySize=2g, 2147483648",
        "-XX:MaxDirectMemorySize=1g -ea -XX:MaxDirectMemorySize=5, 5",
        "-Dchild=-XX:MaxDirectMemorySize=1g, 77"
    })
    void theLimitIsReadAsTheJvmReadsIt(String options, long bytes) {
        assertThat(DirectMeter.limitIn(List.of(options.split(" ", -1)), 77)).isEqualTo(bytes);
    }
}
