package io.rds4j.trials.soak;

import io.rds4j.NodeAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.trials.Child;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The soak's processes, each on an IP address of its own. Each dials each other through a proxy of its own, which is an
 * alias and makes the faults. But the first dials the last at its advertised address, so that one always returns there.
 */
final class Cluster implements AutoCloseable {
    static final int SIZE = 5;
    static final int LAST = SIZE - 1;

    private final Path folder;
    private final Child[] members = new Child[SIZE];
    private final int[] incarnations = new int[SIZE];
    private final int[] renamings = new int[SIZE];
    private final NodeAddress[] addresses = new NodeAddress[SIZE];
    /** The addresses that members have left, oldest first. */
    private final ArrayDeque<NodeAddress> vacant = new ArrayDeque<>();

    private int hosts;
    private final TcpProxy[][] proxies = new TcpProxy[SIZE][SIZE];
    private final Journal[][] latest = new Journal[SIZE][SIZE];
    private final Map<Journal, List<Audit.Kill>> kills = new LinkedHashMap<>();
    private final List<TcpProxy> allProxies = new ArrayList<>();

    Cluster(Path folder) {
        this.folder = folder;
    }

    void start() throws IOException {
        for (int id = 0; id < SIZE; id++) {
            NodeAddress address = launch(id, newAddress());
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

    /**
     * Kills a member, and after a while starts its successor.
     *
     * @param renamed whether that has another name
     * @param inherits whether it takes the address that has been vacant for longest, in place of a new one
     */
    void restart(int id, long downMillis, boolean renamed, boolean inherits) throws Exception {
        List<Journal> streams =
                others(id).stream().map(from -> latest[from][id]).toList();
        List<Integer> firstOpen = streams.stream().map(Journal::firstOpen).toList();
        // Another member may inherit its address, and is not what this proxy stands for.
        others(id).forEach(from -> proxies[from][id].refuseNew());
        members[id].close();
        List<Integer> sent = streams.stream().map(Journal::sent).toList();
        Thread.sleep(downMillis);
        int ended = incarnations[id]++;
        renamings[id] += renamed ? 1 : 0;
        if (id != LAST) {
            vacant.add(addresses[id]);
        }
        NodeAddress address = launch(id, id == LAST ? addresses[id] : inherits ? vacant.remove() : newAddress());
        for (int from : others(id)) {
            proxies[from][id].retarget(address);
            proxies[from][id].heal();
        }
        beginSending(id);
        awaitProgress();
        for (int i = 0; i < streams.size(); i++) {
            Journal stream = streams.get(i);
            kills.get(stream).add(new Audit.Kill(ended, firstOpen.get(i), sent.get(i), stream.sent(), renamed));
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

    private NodeAddress newAddress() {
        hosts++;
        return new NodeAddress("127.1." + hosts / 250 + "." + (1 + hosts % 250), 0);
    }

    private NodeAddress launch(int id, NodeAddress at) throws IOException {
        members[id] = new Child(Member.class, folder, id, incarnations[id], "member" + id + "-" + renamings[id], at);
        addresses[id] = NodeAddress.parse(members[id].ask("address"));
        return addresses[id];
    }

    private void beginSending(int id) throws IOException {
        for (int to : others(id)) {
            latest[id][to] = new Journal(folder, id, incarnations[id], to);
            kills.put(latest[id][to], new ArrayList<>());
            members[id].ask("send " + to + " " + (id == 0 && to == LAST ? addresses[to] : proxies[id][to].address()));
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
