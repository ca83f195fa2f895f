package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsNode;
import io.rds4j.core.testing.Loopback;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputIT extends Commands {
    @ParameterizedTest(name = "rds {0}")
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            ""                                                      | 2 | rds: name a command
            sned                                                    | 2 | rds: unknown command 'sned'
            recv                                                    | 2 | rds recv: Missing required option: '--bind
            recv --bind 127.0.0.1                                   | 2 | the port is missing
            recv --bind 127.0.0.1@0:1                               | 2 | reserve
            recv --bind 127.0.0.1@0:4000 --count -1                 | 2 | --count must be 0 or more, not -1
            recv --bind 127.0.0.1@0:4000 --transport udp            | 2 | 'udp' is not auto, tcp or ib
            recv --bind 192.0.2.1@0:4000                            | 1 | EADDRNOTAVAIL
            send --bind 127.0.0.1@0:0 --to 127.0.0.1@9:0            | 2 | --to needs a port from 2 up
            send --bind 127.0.0.1@0:0 --to 127.0.0.1@0:9            | 2 | node port cannot be 0
            send --bind 127.0.0.1@0:0 --to 127.0.0.1@9:9 --block 0  | 2 | --block must be from 1 to 1048576, not 0
            send --bind 127.0.0.1@0:0 --to 127.0.0.1@9:9 --timeout x| 2 | 'x' is not a time
            send --bind 127.0.0.1@0:0 --to nowhere.invalid:9        | 1 | cannot resolve host 'nowhere.invalid'
            serve --bind 127.0.0.1@0 --echo 65536                   | 2 | --echo must be from 2 to 65535
            serve --bind 127.0.0.1@0 --adapter none0                | 1 | ENODEV
            serve --bind 127.0.0.1@0 --transport ib                 | 1 | ENODEV
            serve --bind 127.0.0.1@0 --transport tcp --adapter rxe0 | 2 | cannot go with --transport tcp
            serve --bind 127.0.0.1@0 --tls-ca ca.pem                | 2 | TLS needs all of
            serve --bind 127.0.0.1@0 --allow 10.0.0.1/8             | 2 | bits set past its prefix
            serve --bind 127.0.0.1@0 --allow ,                      | 2 | --allow: ',' is not a list
            ping -Q 256 127.0.0.1@9                                 | 2 | -Q must be from 0 to 255, not 256
            """)
    void givesOneLineAndAStatus(String arguments, int status, String expected) throws Exception {
        // An empty hosts file stands in for the name server.
        Run run = rds(
                arguments,
                builder -> builder.environment().merge("JAVA_OPTS", " -Djdk.net.hosts.file=/dev/null", String::concat));
        assertThat(run.failure(status)).contains(expected);
        assertThat(run.out()).isEmpty();
    }

    @Test
    @Loopback.NeedsManyAddresses
    void sendDoesNotDeliverToItselfUnderAnAlias() throws Exception {
        assertThat(rds("send --bind 127.0.83.9:4000 --to 127.0.83.9@16385:4000").failure(2))
                .contains("name the same node");
    }

    @Test
    void aNodePortInUseSuggestsAnother() throws Exception {
        try (RdsNode node = RdsNode.open("127.0.0.1@0")) {
            assertThat(rds("recv --bind " + node.address().port(4000)).failure(1))
                    .contains("EADDRINUSE", "127.0.0.1@0");
        }
    }

    @Test
    void controlCharactersInAnArgumentStayOnTheLine() throws Exception {
        assertThat(rds("a\n\u001b[2J").failure(2)).contains("'a??[2J'");
    }
}
