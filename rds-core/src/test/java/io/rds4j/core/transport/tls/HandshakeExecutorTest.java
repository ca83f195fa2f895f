package io.rds4j.core.transport.tls;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;

class HandshakeExecutorTest {
    private final HandshakeExecutor computer = new HandshakeExecutor();
    private final List<String> ran = new CopyOnWriteArrayList<>();

    @Test
    void aBacklogFinishesWhatHasBegunThenTakesTheNewestAndAddressesTakeTurns() throws Exception {
        CompletableFuture<Void> busy = new CompletableFuture<>();
        computer.submit(address(1), true, busy::join);
        submit(2, false, "old");
        submit(9, false, "flood 1");
        computer.withdraw(address(9), submit(9, false, "given up"));
        submit(9, false, "flood 2");
        submit(4, true, "under way");
        submit(3, false, "new");
        computer.withdraw(address(5), submit(5, false, "given up alone"));

        busy.complete(null);

        Await.until("all have run", () -> ran.contains("flood 1"));
        assertThat(ran).containsExactly("under way", "new", "flood 2", "old", "flood 1");
        computer.close();
    }

    private Runnable submit(int host, boolean underWay, String name) throws Exception {
        Runnable step = () -> ran.add(name);
        computer.submit(address(host), underWay, step);
        return step;
    }

    private static InetAddress address(int host) throws Exception {
        return InetAddress.getByAddress(new byte[] {127, 0, 0, (byte) host});
    }
}
