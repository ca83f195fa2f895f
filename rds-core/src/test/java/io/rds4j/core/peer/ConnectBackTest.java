package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.TransportKind;
import io.rds4j.core.transport.Transport;
import java.io.EOFException;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.SocketException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A stream that closes empty is a kernel's request for a link, or a TCP health check. */
class ConnectBackTest {
    private static final String CHECKER = "127.0.0.9";

    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));

    @BeforeEach
    void start() throws Exception {
        node.kind = TransportKind.TCP;
        node.nodePort = Transport.KERNEL_PORT;
        node.names.put(CHECKER, List.of(InetAddress.getAllByName(CHECKER)));
        node.manager.start();
    }

    @Test
    void eachHealthCheckGetsOneDialAndLeavesNothing() throws Exception {
        for (int check = 1; check <= 5; check++) {
            check();
            assertThat(node.manager.peers()).isEmpty();
            node.pass(Duration.ofSeconds(15));
            assertThat(node.dialled).hasSize(check);
            assertThat(node.manager.lanes()).isEmpty();
        }
    }

    @Test
    void aDialThatIsRefusedOrClosedInGoodOrderIsNotRepeated() throws Exception {
        assertThat(dialsAfter(new ConnectException("refused"))).isOne();
        assertThat(dialsAfter(new EOFException("closed"))).isOne();
    }

    @Test
    void aHostThatResetsEveryDialIsGivenUp() throws Exception {
        assertThat(dialsAfter(new SocketException("reset"))).isEqualTo(12);
        assertThat(node.manager.lanes()).isEmpty();
    }

    @Test
    void aHostThatWasOnceSentToGetsNoMoreDialsThanAnOutsider() throws Exception {
        node.send(CHECKER + ":4000");
        node.cancel(CHECKER + ":4000");
        node.pass(Duration.ofSeconds(30));

        assertThat(dialsAfter(new EOFException("closed"))).isOne();
    }

    private int dialsAfter(IOException ending) throws Exception {
        node.dialled.clear();
        node.nextLink = new ScriptedLink();
        check();
        for (int step = 0; step < 2000; step++) {
            ScriptedLink link = node.nextLink;
            node.pass(Duration.ofMillis(10));
            if (node.nextLink == null) {
                node.nextLink = new ScriptedLink();
                link.handler.onConnected();
                assertThat(link.take()).isEmpty();
                link.breakWith(ending);
            }
        }
        return node.dialled.size();
    }

    private void check() throws IOException {
        node.accept(CHECKER).breakWith(new EOFException("closed"));
    }
}
