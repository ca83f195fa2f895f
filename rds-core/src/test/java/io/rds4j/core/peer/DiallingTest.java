package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiallingTest {
    private static final Duration FORGET = Duration.ofMinutes(10);
    private static final Duration NEARLY = FORGET.minusSeconds(1);

    private final VirtualNode node = new VirtualNode(FORGET);

    @Test
    void aNameIsLookedUpForEachRoundAndEachResultIsTried() throws Exception {
        node.manager.start();
        node.send("db:4000");
        node.pass(Duration.ofSeconds(5));
        assertThat(node.manager.peers().get(0).lastFailure()).contains("the host name db does not resolve");

        node.names.put("db", List.of(host(2), host(3)));
        node.pass(Duration.ofSeconds(5));
        node.names.put("db", List.of(host(4)));
        node.pass(Duration.ofSeconds(5));

        assertThat(node.dialled).startsWith(host(2), host(3), host(2), host(3)).endsWith(host(4));
    }

    @Test
    void theForgetTimeDoesNotRunBeforeTheNodeStarts() throws Exception {
        node.send("db:4000");
        node.pass(FORGET.multipliedBy(2));
        node.manager.start();

        assertExpiresAfterTheWholeForgetTime();
    }

    @Test
    void theForgetTimeStartsOverForAPeerThatWasNeverDialled() throws Exception {
        node.manager.start();
        node.meet("db");
        node.pass(NEARLY);
        node.send("db:4000");

        assertExpiresAfterTheWholeForgetTime();
    }

    @Test
    void diallingStopsWithNothingQueuedAndTheForgetTimeStartsOverWithIt() throws Exception {
        node.names.put("db", List.of(host(2)));
        node.manager.start();
        node.send("db:4000");
        node.cancel("db:4000");
        node.pass(NEARLY);
        assertThat(node.dialled).hasSize(12);
        node.send("db:4000");

        assertExpiresAfterTheWholeForgetTime();
    }

    private void assertExpiresAfterTheWholeForgetTime() {
        node.pass(NEARLY);
        assertThat(node.account.pending()).isEqualTo(1);
        node.pass(Duration.ofSeconds(1));
        assertThat(node.account.summary().count(Delivery.EXPIRED)).isEqualTo(1);
        assertThat(node.manager.peers()).isEmpty();
    }

    private static InetAddress host(int last) throws UnknownHostException {
        return InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) last});
    }
}
