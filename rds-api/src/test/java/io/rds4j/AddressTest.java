package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AddressTest {
    @ParameterizedTest
    @CsvSource({
        "10.0.0.7:4000,             10.0.0.7,      -1,    4000",
        "10.0.0.7@7000:0,           10.0.0.7,      7000,  0",
        "db1@0:65535,               db1,           0,     65535",
        "my_db-1.example.@65535:2,  my_db-1.example., 65535, 2",
        "1st.example:2,             1st.example,   -1,    2",
        "[::1]:4000,                ::1,           -1,    4000",
        "[fe80::1%eth0.5]@7000:4000, fe80::1%eth0.5, 7000, 4000"
    })
    void anAddressSplitsIntoItsPartsAndPrintsAsWritten(String text, String host, int nodePort, int port) {
        RdsAddress address = RdsAddress.parse(text);

        assertThat(address)
                .isEqualTo(new NodeAddress(host, nodePort).port(port))
                .hasToString(text);
        assertThat(address.node().host()).isEqualTo(host);
        assertThat(NodeAddress.parse(text.substring(0, text.lastIndexOf(':')))).isEqualTo(address.node());
    }

    @ParameterizedTest
    @CsvSource({
        "DB1.Example,                    db1.example",
        "db1@00070,                      db1@70",
        "[0:0:0:0:0:0:0:0],              [::]",
        "[0:0:0:0:0:0:0:1],              [::1]",
        "[2001:0DB8:0:0:0:0:0:0],        [2001:db8::]",
        "[2001:db8:0:0:1:0:0:1],         [2001:db8::1:0:0:1]",
        "[2001:0:0:1:0:0:0:1],           [2001:0:0:1::1]",
        "[2001:db8::1:1:1:1:1],          [2001:db8:0:1:1:1:1:1]",
        "[10:0:0:100:0:0:a0:1],          [10::100:0:0:a0:1]",
        "[FE80::1%Eth0],                 [fe80::1%Eth0]",
        "[::ffff:10.0.0.7],              10.0.0.7",
        "[::ffff:a00:7]@7000,            10.0.0.7@7000"
    })
    void eachHostHasOneForm(String written, String canonical) {
        assertThat(NodeAddress.parse(written)).hasToString(canonical).isEqualTo(NodeAddress.parse(canonical));
    }

    @ParameterizedTest
    @CsvSource({"10.0.0.7, true", "[::1], true", "localhost, false", "10.example, false", "cafe, false"})
    void anIpAddressIsLiteralAndANameIsNot(String text, boolean literal) {
        assertThat(NodeAddress.parse(text).isLiteral()).isEqualTo(literal);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                    ''                   | the port is missing; write host[@nodePort]:port
                    db1                  | the port is missing
                    db1@7000             | the port is missing
                    [::1]                | the port is missing
                    [::1]@7000           | the port is missing
                    db1:                 | the port must be a number from 0 to 65535
                    db1:65536            | the port must be a number
                    db1:4294967297       | the port must be a number
                    db1:-1               | the port must be a number
                    db1:+1               | the port must be a number
                    db1:http             | the port must be a number
                    db1:\u0664           | the port must be a number
                    'db1:1 '             | the port must be a number
                    db1:1@7000           | the port must be a number
                    db1@:1               | the node port must be a number from 0 to 65535
                    db1@65536:1          | the node port must be a number
                    db1@-1:1             | the node port must be a number
                    db1@1@2:1            | the node port must be a number
                    :1                   | the host must have 1 to 253 characters
                    @7000:1              | the host must have 1 to 253 characters
                    db1:7000:1           | write an IPv6 host in brackets and a node port after '@'
                    ::1:1                | write an IPv6 host in brackets
                    [::1:1               | write an IPv6 host in brackets
                    [::1]x:1             | write an IPv6 host in brackets
                    rds://db1:1          | the host has a ':'
                    [10.0.0.7]:1         | only an IPv6 host goes in brackets
                    []:1                 | only an IPv6 host goes in brackets
                    [:::1]:1             | the host is not a valid IPv6 address
                    [1::2::3]:1          | not a valid IPv6 address
                    [1:2:3:4:5:6:7]:1    | not a valid IPv6 address
                    [::12345]:1          | not a valid IPv6 address
                    [::g]:1              | not a valid IPv6 address
                    [fe80::1%]:1         | not a valid IPv6 address
                    10.0.0:1             | the host is neither an IP address nor a host name
                    10.0.0.7.:1          | neither an IP address nor a host name
                    10.0.0.7.8:1         | neither an IP address nor a host name
                    10.0.0.256:1         | neither an IP address nor a host name
                    010.0.0.7:1          | neither an IP address nor a host name
                    4000:1               | neither an IP address nor a host name
                    -db1:1               | neither an IP address nor a host name
                    .db1:1               | neither an IP address nor a host name
                    db..example:1        | neither an IP address nor a host name
                    ' db1:1'             | neither an IP address nor a host name
                    db/1:1               | neither an IP address nor a host name
                    """)
    void aMalformedAddressIsQuotedWithWhatIsWrong(String text, String reason) {
        assertThatExceptionOfType(InvalidAddressException.class)
                .isThrownBy(() -> RdsAddress.parse(text))
                .withMessageStartingWith("bad address '" + text + "': ")
                .withMessageContaining(reason)
                .withMessageEndingWith("(EINVAL)")
                .matches(failure -> failure.errno() == Errno.EINVAL);
    }

    @Test
    void aNodeAddressWithAColonPointsToTheAtSign() {
        assertThatExceptionOfType(InvalidAddressException.class)
                .isThrownBy(() -> NodeAddress.parse("10.0.0.7:7000"))
                .withMessageContaining("a node port after '@'");
    }

    @Test
    void constructorsCheckAsParsingDoes() {
        assertThat(new NodeAddress("0:0::1", 7)).isEqualTo(NodeAddress.parse("[::1]@7"));
        assertThatExceptionOfType(InvalidAddressException.class).isThrownBy(() -> new NodeAddress("[::1]", 7));
        for (int nodePort : new int[] {-2, 65_536}) {
            assertThatExceptionOfType(InvalidAddressException.class)
                    .isThrownBy(() -> new NodeAddress("db1", nodePort))
                    .withMessageContaining("the node port must be from 0 to 65535");
        }
        for (int port : new int[] {-1, 65_536}) {
            assertThatExceptionOfType(InvalidAddressException.class)
                    .isThrownBy(() -> NodeAddress.parse("db1").port(port))
                    .withMessageContaining("'db1:" + port + "': the port must be from 0 to 65535");
        }
    }

    @Test
    void aHostHasAtMost253Characters() {
        String longest = "a.".repeat(126) + "a";

        assertThat(NodeAddress.parse(longest).host()).isEqualTo(longest);
        assertThatExceptionOfType(InvalidAddressException.class)
                .isThrownBy(() -> NodeAddress.parse(longest + "a"))
                .withMessageContaining("1 to 253 characters");
    }

    @Test
    void anErrorIsOneShortLineWhateverWasWritten() {
        for (String text : List.of("db\n1\u001b[2J\u2028:1", "10.0.0.7\n:1", "a.".repeat(100_000) + ":1")) {
            assertThatExceptionOfType(InvalidAddressException.class)
                    .isThrownBy(() -> RdsAddress.parse(text))
                    .satisfies(failure -> assertThat(failure.getMessage()).matches("[ -~]{1,400}"));
        }
    }
}
