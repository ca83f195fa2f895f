package io.rds4j.trials.soak;

import io.rds4j.NodeAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.trials.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The soak's processes. Each dials each other through a proxy of its own, so no byte can go round a fault. */
final class Cluster implements AutoCloseable {
    static final int SIZE = 5;

    private final Path folder;
    private final Child[] members = new Child[SIZE];
    private final int[] lives = new int[SIZE];
    private final TcpProxy[][] proxies = new TcpProxy[SIZE][SIZE];
    private final Journal[][] latest = new Journal[SIZE][SIZE];
    private final Map<Journal, List<Audit.Kill>> kills = new LinkedHashMap<>();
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

    /** Kills a member, and after a while starts its successor. */
    void restart(int id, long downMillis) throws Exception {
        List<Journal> streams =
                others(id).stream().map(from -> latest[from][id]).toList();
        List<Integer> firstOpen = streams.stream().map(Journal::firstOpen).toList();
        // Its free port may go to any other process, so nothing is relayed there meanwhile.
        others(id).forEach(from -> proxies[from][id].refuseNew());
        members[id].close();
        List<Integer> sent = streams.stream().map(Journal::sent).toList();
        Thread.sleep(downMillis);
        int ended = lives[id]++;
        NodeAddress address = launch(id);
        for (int from : others(id)) {
            proxies[from][id].retarget(address);
            proxies[from][id].heal();
        }
        beginSending(id);
        awaitProgress();
        for (int i = 0; i < streams.size(); i++) {
            Journal stream = streams.get(i);
            kills.get(stream).add(new Audit.Kill(ended, firstOpen.get(i), sent.get(i), stream.sent()));
        }
    }

    /** Waits until each stream has delivered something that was sent after now, so that a later kill cannot hide a hang. */
    void awaitProgress() throws Exception {
        for (int from = 0; from < SIZE; from++) {
            for (int to : others(from)) {
                Journal stream = latest[from][to];
                int sent = stream.sent();
                Await.until("member " + to + " reads on from member " + from, () -> stream.readThrough() > sent);
            }
        }
    }

    /** Lets every stream finish, and goes through the journals. */
    Audit finish() throws IOException {
        for (String order : List.of("stop", "end")) {
            for (Child member : members) {
                member.ask(order);
            }
        }
        Audit audit = new Audit();
        List<Journal> living = Stream.of(latest).flatMap(Stream::of).toList();
        kills.forEach((stream, ofReader) -> audit.add(stream, !living.contains(stream), ofReader));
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
            latest[id][to] = new Journal(folder, id, lives[id], to);
            kills.put(latest[id][to], new ArrayList<>());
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
