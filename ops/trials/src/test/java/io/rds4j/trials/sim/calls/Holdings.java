package io.rds4j.trials.sim.calls;

import io.rds4j.RdsSocket;
import io.rds4j.core.node.CoreNode;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.support.BorrowedBuffers;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;

/** Counts the memory and the handles of every node, client and server that a run has had, whether it is open or closed. */
final class Holdings {
    private static final List<String> OF_A_CLIENT = List.of(
            "calls.byXid.size",
            "calls.deadlines.size",
            "calls.held.calls",
            "calls.held.bytes",
            "calls.staging.lentBytes",
            "calls.results.heldBytes",
            "calls.results.arrivedBytes");

    private static final List<String> OF_A_SERVER = List.of(
            "server.dispatcher.handlers.heldCalls",
            "server.dispatcher.handlers.heldBytes",
            "server.dispatcher.handlers.ready",
            "server.dispatcher.replies.heldBytes");

    private record Gauge(String name, LongSupplier value) {}

    private final List<Gauge> gauges = new ArrayList<>();

    Holdings() {
        long before = BorrowedBuffers.bytesOfAllCalls();
        gauges.add(new Gauge("the direct memory of calls", () -> BorrowedBuffers.bytesOfAllCalls() - before));
    }

    void add(Machine machine, CoreNode node) {
        gauges.add(
                new Gauge("the regions of " + machine, () -> node.statistics().regionMemory()));
    }

    void add(Machine machine, RpcClient client) {
        add("a client on " + machine, client, OF_A_CLIENT, "calls.carrier.socket");
    }

    void add(Machine machine, RpcServer server) {
        add("a server on " + machine, server, OF_A_SERVER, "server.dispatcher.handlers.carrier.socket");
        Map<?, ?> sessions = (Map<?, ?>) read(server, "server.dispatcher.handlers.carrier.sessions");
        RdsSocket socket = (RdsSocket) read(server, "server.dispatcher.handlers.carrier.socket");
        gauges.add(new Gauge(
                "the requests of a server on " + machine,
                () -> !socket.isOpen()
                        ? 0
                        : sessions.values().stream()
                                .mapToLong(session -> (Integer) read(session, "requests.size"))
                                .sum()));
    }

    private void add(String owner, Object root, List<String> counts, String pathToSocket) {
        for (String path : counts) {
            gauges.add(new Gauge(path + " of " + owner, () -> ((Number) read(root, path)).longValue()));
        }
        RdsSocket socket = (RdsSocket) read(root, pathToSocket);
        gauges.add(new Gauge(
                "the operations of " + owner, () -> socket.sendSummary().pendingOperations()));
    }

    /** Returns each count that is not zero. */
    List<String> held() {
        return gauges.stream()
                .filter(gauge -> gauge.value.getAsLong() != 0)
                .map(gauge -> gauge.name + ": " + gauge.value.getAsLong())
                .toList();
    }

    /** On a node with no threads a close returns at once, and nothing announces its end. */
    static boolean hasClosed(RpcServer server) {
        return read(server, "server.dispatcher.shutdown.phase").toString().equals("CLOSED");
    }

    private static Object read(Object root, String path) {
        try {
            Object at = root;
            for (String name : path.split("\\.", -1)) {
                Field field = at.getClass().getDeclaredField(name);
                field.setAccessible(true);
                at = field.get(at);
            }
            return at;
        } catch (ReflectiveOperationException renamed) {
            throw new LinkageError("cannot read " + path, renamed);
        }
    }
}
