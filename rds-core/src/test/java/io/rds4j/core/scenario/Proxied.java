package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.util.List;

/** A client that only dials, and a server that it reaches through a proxy, so no byte can go round the proxy. */
final class Proxied {
    static final int PORT = 4001;

    final RdsNode clientNode;
    final RdsNode serverNode;
    final TcpProxy proxy;
    final RdsSocket client;
    final RdsSocket server;
    final RdsAddress to;
    private int exchanges;

    Proxied(Rig rig) throws IOException {
        this(rig, dialOnly(), tcp());
    }

    Proxied(Rig rig, RdsNode.Builder clientSettings, RdsNode.Builder serverSettings) throws IOException {
        this(rig, rig.open(clientSettings), serverSettings);
    }

    Proxied(Rig rig, RdsNode clientNode, RdsNode.Builder serverSettings) throws IOException {
        this.clientNode = clientNode;
        serverNode = rig.open(serverSettings);
        proxy = rig.proxy(serverNode);
        client = bind(clientNode);
        server = bind(serverNode, PORT);
        to = proxy.address().port(PORT);
    }

    /** Passes a request and its reply, and returns the client's address once both are acknowledged. */
    RdsAddress exchange() throws RdsException {
        return exchange(client, exchanges++);
    }

    RdsAddress exchange(RdsSocket from, int number) throws RdsException {
        byte[] payload = Traffic.random(24, number);
        from.send(payload, to);
        Datagram request = server.receive();
        assertThat(request.bytes()).isEqualTo(payload);
        server.send(payload, request.source());
        assertThat(from.receive().bytes()).isEqualTo(payload);
        Traffic.drain(from);
        Traffic.drain(server);
        return request.source();
    }

    /** Begins an outage, and returns once the client has noticed, so that its next sends are not transmitted. */
    void partition() throws Exception {
        proxy.refuse();
        Await.until(
                "the client has no link",
                () -> clientNode.peers().stream()
                        .allMatch(peer -> peer.transport().isEmpty()));
    }

    /** Checks that no fault was taken for a restart or a bad frame, and that nothing came twice. */
    void assertClean() throws RdsException {
        Traffic.expectNothing(client);
        Traffic.expectNothing(server);
        for (RdsNode node : List.of(clientNode, serverNode)) {
            assertThat(node.statistics().get(Counter.PEER_RESTARTS)).isZero();
            assertThat(node.statistics().get(Counter.PROTOCOL_ERRORS)).isZero();
        }
    }
}
