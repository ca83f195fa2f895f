package io.rds4j.bench.endpoint;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Many rds4j nodes that stand for as many machines. One thread reads them in turn, since they share a core. */
final class RdsNodeGroup implements Endpoint {
    private final List<RdsEndpoint> members = new ArrayList<>();
    private int turn;

    RdsNodeGroup(Setup setup, int nodes) throws IOException {
        for (int i = 0; i < nodes; i++) {
            members.add(new RdsEndpoint(setup, Contender.tcp()));
        }
    }

    @Override
    public String ports() {
        StringJoiner ports = new StringJoiner(",");
        members.forEach(member -> ports.add(member.ports()));
        return ports.toString();
    }

    @Override
    public void connect(String peerPorts) {
        members.forEach(member -> member.connect(peerPorts));
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        members.get(0).send(message);
    }

    @Override
    public boolean receive() throws IOException {
        while (!members.get(turn).tryFetch()) {
            turn = (turn + 1) % members.size();
        }
        return members.get(turn).handOver();
    }
}
