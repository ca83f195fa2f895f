package io.rds4j.rpc.rds;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.rds.SessionWire.Prefix;
import io.rds4j.rpc.spi.Headers;
import java.nio.ByteBuffer;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A handler gets only headers that it could pass on to a call of its own. */
class SessionHeadersTest {
    @Test
    void headersUpToTheLimitAreRead() {
        Map<String, String> most = Map.of("k", "v".repeat(Headers.MAX_BYTES - 1));

        assertThat(sendAndRead(most).headers()).isEqualTo(most);
    }

    @Test
    void aByteTooManyOrAnEmptyNameMakesThePrefixMalformed() {
        assertThat(sendAndRead(Map.of("k", "v".repeat(Headers.MAX_BYTES)))).isNull();
        assertThat(sendAndRead(Map.of("", "v"))).isNull();
    }

    private static Prefix sendAndRead(Map<String, String> headers) {
        ByteBuffer datagram = ByteBuffer.allocate(SessionWire.MAX_PREFIX_BYTES);
        new Prefix(1, 0, false, 1, 1, 1, headers).write(datagram, 1);
        return Prefix.read(datagram.flip());
    }
}
