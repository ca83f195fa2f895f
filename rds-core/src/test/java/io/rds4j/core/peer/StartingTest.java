package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.time.Duration;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** A program that opens a node and then binds loses nothing to a peer that dials in between. */
class StartingTest {
    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));

    @Test
    void aNodeThatHasJustOpenedWithNoSocketAnswersOnlyAfterAMoment() throws Exception {
        node.hasSocket = false;
        node.manager.start();

        ScriptedLink early = sayHello("early");
        node.pass(Duration.ofMillis(249));
        assertThat(early.take()).isEmpty();
        node.pass(Duration.ofMillis(1));
        assertThat(early.take()).hasSize(1);

        node.pass(Duration.ofSeconds(1));
        assertThat(sayHello("late").take()).hasSize(1);
    }

    @Test
    void oneWithASocketAnswersAtOnce() throws Exception {
        node.manager.start();

        assertThat(sayHello("peer").take()).hasSize(1);
    }

    private ScriptedLink sayHello(String name) throws IOException {
        ScriptedLink link = node.accept("127.0.0.9");
        link.receive(new Frame(ScriptedDialer.hello(name, UUID.randomUUID(), LaneId.FIRST, null)));
        return link;
    }
}
