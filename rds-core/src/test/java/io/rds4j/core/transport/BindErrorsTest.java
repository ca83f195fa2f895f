package io.rds4j.core.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.rds4j.AddressInUseException;
import io.rds4j.AddressNotAvailableException;
import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import org.junit.jupiter.api.Test;

class BindErrorsTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    @Test
    void aTakenPortIsInUse() throws IOException {
        try (ServerSocketChannel first = ServerSocketChannel.open().bind(new InetSocketAddress(LOOPBACK, 0));
                ServerSocketChannel second = ServerSocketChannel.open()) {
            InetSocketAddress taken = (InetSocketAddress) first.getLocalAddress();
            BindException failure = assertThrows(BindException.class, () -> second.bind(taken));

            assertThat(BindErrors.explain(taken, failure, "; move"))
                    .isInstanceOf(AddressInUseException.class)
                    .hasMessageContaining("is in use; move");
        }
    }

    @Test
    void theOtherCausesAreFoundInAnyLanguage() {
        assertThat(BindErrors.explain(new InetSocketAddress(LOOPBACK, 80), new BindException("Keine Berechtigung"), ""))
                .hasMessageContaining("may not listen")
                .hasMessageEndingWith("(EACCES)");
        // RFC 5737 reserves this address. Binding to it sends nothing.
        assertThat(BindErrors.explain(new InetSocketAddress("192.0.2.1", 80), new BindException("Nicht verfügbar"), ""))
                .isInstanceOf(AddressNotAvailableException.class);
    }
}
