package io.rds4j.rpc.rds;

import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static io.rds4j.rpc.contract.Store.HOLD;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Hosts;
import io.rds4j.core.testing.Loopback;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.contract.Gate;
import io.rds4j.rpc.contract.Store;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Calls to an address that passes from one server to another. */
@Loopback.NeedsManyAddresses
class ReplacedServerTest {
    private static final int PORT = 4000;

    @RegisterExtension
    final Rig rig = new Rig();

    private final Hosts hosts = new Hosts();
    private Gate gate;
    private RdsNode clientNode;
    private RpcClient client;
    private CoreNode first;
    private CoreNode second;

    @BeforeEach
    void open() throws Exception {
        gate = rig.own(new Gate());
        first = serve("127.0.0.61@0");
        second = serve("127.0.0.62@" + first.address().nodePort());
        clientNode = rig.open(dialOnly(), hosts);
        client = rig.own(RpcClient.builder().timeout(Await.TIMEOUT).open(Carrier.rds(clientNode)));
    }

    @Test
    void aWholeWindowOfCallsToADeadServerIsLostAndLaterCallsReachItsReplacement() throws Exception {
        TcpProxy proxy = rig.proxy(first);
        RdsAddress dispatcher = proxy.address().port(PORT);
        assertThat(client.call(dispatcher, INCREMENT, 1)).isEqualTo(2);
        proxy.swallow(TcpProxy.Direction.TO_TARGET);
        List<CompletableFuture<Integer>> stranded = new ArrayList<>();
        for (int i = 0; i < DatagramReader.WINDOW; i++) {
            stranded.add(client.callAsync(dispatcher, HOLD, i));
        }
        Await.until("probes are out", () -> clientNode.statistics().pendingDatagrams() >= 2L * DatagramReader.WINDOW);

        first.kill();
        proxy.retarget(second.address());
        proxy.refuse();
        proxy.heal();

        assertThat(client.call(dispatcher, INCREMENT, 1)).isEqualTo(2);
        stranded.forEach(ReplacedServerTest::assertLost);
        assertThat(gate.arrivals()).isZero();
    }

    @Test
    void aCallInFlightIsFinishedByTheOldServerAfterItsNameHasMovedOn() throws Exception {
        CompletableFuture<Integer> slow = holdWhileTheNameMoves();

        gate.open();

        assertThat(Await.result(slow)).isEqualTo(7);
        assertThat(gate.arrivals()).isOne();
    }

    @Test
    void theOldServerFinishesTheCallEvenIfAPeerListenerBlocks() throws Exception {
        Gate listening = rig.own(new Gate());
        clientNode.addPeerListener(event -> listening.handle(0, null));

        CompletableFuture<Integer> slow = holdWhileTheNameMoves();
        gate.open();

        assertThat(Await.result(slow)).isEqualTo(7);
        listening.open();
    }

    @Test
    void aCallAtTheOldServerIsLostIfThatServerDies() throws Exception {
        CompletableFuture<Integer> slow = holdWhileTheNameMoves();

        first.kill();

        assertLost(slow);
    }

    /** Returns once the new server has denied the call, and the old one has been asked for it. */
    private CompletableFuture<Integer> holdWhileTheNameMoves() throws Exception {
        RdsAddress dispatcher = new NodeAddress("service.test", first.address().nodePort()).port(PORT);
        hosts.set("service.test", "127.0.0.61");
        CompletableFuture<Integer> slow = client.callAsync(dispatcher, HOLD, 7);
        gate.awaitArrivals(1);
        assertThat(client.call(dispatcher, INCREMENT, 1)).isEqualTo(2);

        hosts.set("service.test", "127.0.0.62");
        Await.until(
                "the name has passed",
                () -> clientNode.peers().stream()
                        .anyMatch(peer -> peer.address().equals(second.address())));
        long probes = received(first);
        assertThat(client.call(dispatcher, INCREMENT, 1)).isEqualTo(2);
        Await.until("the old server is asked", () -> slow.isDone() || received(first) > probes);
        assertThat(received(second)).isGreaterThan(1);
        return slow;
    }

    private static long received(RdsNode node) {
        return node.statistics().get(Counter.DATAGRAMS_RECEIVED);
    }

    private static void assertLost(CompletableFuture<Integer> call) {
        assertThatThrownBy(() -> Await.result(call)).cause().isInstanceOfSatisfying(RpcException.class, failure -> {
            assertThat(failure.reason()).isEqualTo(RpcException.Reason.LOST);
            assertThat(failure.mayHaveRun()).isTrue();
        });
    }

    private CoreNode serve(String address) throws IOException {
        CoreNode node = rig.open(tcp(address), hosts);
        rig.own(Store.server().handle(HOLD, gate).open(Carrier.rds(node), PORT));
        return node;
    }
}
