package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;

class GraceTest {
    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));

    @Test
    void untilAPeerIsReportedDownOnlyItsOwnHostMayClaimItsName() throws Exception {
        node.manager.start();
        ScriptedLink link = node.accept("127.0.0.7");
        link.receive(new Frame(ScriptedDialer.confirmation(sayHello(link), 1)));
        link.breakWith(new IOException("reset"));

        node.pass(Duration.ofMillis(999));
        assertThat(sayHello(node.accept("127.0.0.9")).verdict()).isEqualTo(Hello.NAME_IN_USE);
        assertThat(sayHello(node.accept("127.0.0.7")).verdict()).isEqualTo(Hello.ACCEPTED);

        node.pass(Duration.ofMillis(1));
        assertThat(sayHello(node.accept("127.0.0.9")).verdict()).isEqualTo(Hello.ACCEPTED);
    }

    private static Hello sayHello(ScriptedLink link) throws IOException {
        link.receive(new Frame(ScriptedDialer.hello("peer", UUID.randomUUID(), LaneId.FIRST, null)));
        return Hello.read(ByteBuffer.wrap(link.take().get(0).bytes()), 0);
    }
}
