package io.rds4j.cli.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.rds4j.cli.Parsed;
import io.rds4j.cli.console.CommandFailure;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DevicesCommandTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --adapter soft                               | --adapter needs --test
            --peer 127.0.0.1                             | --peer needs --test
            --test --listen 127.0.0.1 --peer 127.0.0.1   | --listen cannot go with --peer
            --test --listen 127.0.0.1 --bind 127.0.0.1   | --listen cannot go with --bind
            --test --peer 127.0.0.1@0                    | --peer needs a node port other than 0
            --test --timeout 2                           | --timeout must be from 5s to 1h, not 2 s
            --test --transport tcp                       | the test uses RDMA alone
            --test --secret-file /dev/stdin              | cannot read standard input
            --test --adapter soft --secret-file missing  | there is no such file
            --test --trusted-kernels 127.0.0.2           | needs --secret-file
            --test --tls-ca ca.pem                       | cannot go with TLS
            """)
    void badUsageIsRefusedBeforeAnythingRuns(String arguments, String expected) throws Exception {
        DevicesCommand command = Parsed.of("devices " + arguments).command(DevicesCommand.class);
        CommandFailure failure = catchThrowableOfType(CommandFailure.class, command::call);
        assertThat(failure).hasMessageContaining(expected);
        assertThat(failure.isUsage()).isTrue();
    }

    @Test
    void aListingReadsNoSettings() throws Exception {
        assertThat(Parsed.of("devices", Map.of("RDS4J_CONFIG", "missing")).options())
                .isNull();
    }

    @Test
    void theTestLeavesTheStoredAddressToTheRealNode() throws Exception {
        Parsed parsed = Parsed.of("devices --test", Map.of("RDS4J_BIND", "127.0.0.1:4000", "RDS4J_ADAPTER", "soft"));
        assertThat(parsed.command(DevicesCommand.class).test.bind).isNull();
        assertThat(parsed.options().adapter).isEqualTo("soft");
    }
}
