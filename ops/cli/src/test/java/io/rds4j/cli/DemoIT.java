package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class DemoIT extends Commands {
    @Test
    void theDemoBreaksConnectionsAndLosesNothing() throws Exception {
        Run demo = rds("demo").exits(0);
        assertThat(demo.out())
                .containsPattern("datagrams sent +([1-9][0-9,]+)\n +received and checked +\\1\n")
                .containsPattern("connections broken +[1-9][0-9]\n")
                .contains("OK: every datagram arrived once, whole and in order");
        assertThat(demo.err()).doesNotContain("WARN", "ERROR");
    }
}
