package io.rds4j.trials.soak;

import io.rds4j.NodeAddress;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.trials.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** The soak's processes. Each dials each other through a proxy of its own, so no byte can go round a fault. */
final class Cluster implements AutoCloseable {
    static final int SIZE = 5;

    private final Path folder;
    private final Child[] members = new Child[SIZE];
    private final int[] lives = new int[SIZE];
    private final TcpProxy[][] proxies = new TcpProxy[SIZE][SIZE];
    private final List<TcpProxy> allProxies = new ArrayList<>();

    Cluster(Path folder) {
        this.folder = folder;
    }

    void start() throws IOException {
        for (int id = 0; id < SIZE; id++) {
            NodeAddress address = launch(id);
            for (int from : others(id)) {
                proxies[from][id] = new TcpProxy(address);
                allProxies.add(proxies[from][id]);
            }
        }
        for (int id = 0; id < SIZE; id++) {
            beginSending(id);
        }
    }

    Child member(int id) {
        return members[id];
    }

    /** Returns the proxy through which one member dials another. */
    TcpProxy proxy(int from, int to) {
        return proxies[from][to];
    }

    /** Its free port may go to any other process, so nothing is relayed there meanwhile. */
    void kill(int id) {
        others(id).forEach(from -> proxies[from][id].refuseNew());
        members[id].close();
    }

    void revive(int id) throws IOException {
        lives[id]++;
        NodeAddress address = launch(id);
        for (int from : others(id)) {
            proxies[from][id].retarget(address);
            proxies[from][id].heal();
        }
        beginSending(id);
    }

    /** Lets every stream finish, and goes through the journals. */
    Audit finish() throws IOException {
        for (String order : List.of("stop", "end")) {
            for (Child member : members) {
                member.ask(order);
            }
        }
        Audit audit = new Audit();
        for (int from = 0; from < SIZE; from++) {
            for (int life = 0; life <= lives[from]; life++) {
                for (int to : others(from)) {
                    audit.add(new Journal(folder, from, life, to), life < lives[from], lives[to]);
                }
            }
        }
        return audit;
    }

    static List<Integer> others(int id) {
        return IntStream.range(0, SIZE).filter(other -> other != id).boxed().toList();
    }

    private NodeAddress launch(int id) throws IOException {
        members[id] = new Child(Member.class, folder, id, lives[id]);
        return NodeAddress.parse(members[id].ask("address"));
    }

    private void beginSending(int id) throws IOException {
        for (int to : others(id)) {
            members[id].ask("send " + to + " " + proxies[id][to].address());
        }
    }

    @Override
    public void close() throws IOException {
        for (Child member : members) {
            if (member != null) {
                member.close();
            }
        }
        for (TcpProxy proxy : allProxies) {
            proxy.close();
        }
    }
}
