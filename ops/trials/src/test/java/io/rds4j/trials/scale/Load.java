package io.rds4j.trials.scale;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import io.rds4j.trials.Child;
import io.rds4j.trials.Footprint;
import io.rds4j.trials.Nodes;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** A fresh hub, and real peers in this JVM that each have a few echoes from each of its sockets and then fall idle. */
record Load(TransportKind kind, int peers, int sockets) {
    private static final int ROUNDS = 5;
    private static final int BYTES = 1024;

    /** Returns the hub's footprint while all the peers are connected. */
    Footprint measure() throws IOException {
        List<RdsNode> nodes = new ArrayList<>();
        try (Child hub = new Child(Hub.class, kind, sockets)) {
            NodeAddress address = NodeAddress.parse(hub.ask("address"));
            List<RdsSocket> clients = new ArrayList<>();
            for (int i = 0; i < peers; i++) {
                nodes.add(Nodes.over(kind).open());
                clients.add(Rig.bind(nodes.get(i)));
                clients.get(i).setReceiveLimit(Integer.MAX_VALUE);
            }
            for (int round = 0; round < ROUNDS; round++) {
                exchange(clients, address, Traffic.random(BYTES, round));
            }
            String up = hub.ask("peers");
            if (!up.equals(Integer.toString(peers))) {
                throw new IOException("the hub has " + up + " peers up, not " + peers);
            }
            return Footprint.parse(hub.ask("measure"));
        } finally {
            nodes.forEach(node -> ((CoreNode) node).kill());
        }
    }

    private void exchange(List<RdsSocket> clients, NodeAddress hub, byte[] payload) throws IOException {
        for (RdsSocket client : clients) {
            for (int i = 0; i < sockets; i++) {
                client.send(payload, hub.port(Hub.FIRST_PORT + i));
            }
        }
        for (RdsSocket client : clients) {
            BitSet answered = new BitSet();
            for (int i = 0; i < sockets; i++) {
                var echo = client.receive();
                if (Arrays.equals(echo.bytes(), payload)) {
                    answered.set(echo.source().port());
                }
            }
            if (answered.cardinality() != sockets) {
                throw new IOException("only " + answered.cardinality() + " of " + sockets + " echoes were right");
            }
        }
    }
}
