package io.rds4j.trials.sim;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.testkit.net.NameServer;
import java.net.InetAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The pods, their addresses and aliases, and all that an orchestrator and a bad network do to them. */
final class Moves {
    static final NodeAddress SERVICE = NodeAddress.parse("service");
    static final NodeAddress PROXY = NodeAddress.parse("10.9.9.9");

    private static final long GOODBYE_NANOS = Duration.ofSeconds(1).toNanos();
    /** Longer than a round of dials can go on using a look-up's answer. */
    private static final long ANSWER_NANOS = Duration.ofSeconds(20).toNanos();

    private enum Kind {
        RESTART,
        MOVE,
        SWAP,
        INHERIT,
        RENAME,
        FALSE_CLAIM,
        RETARGET,
        DNS_LAG,
        DNS_FAILURE,
        PARTITION,
        RESET
    }

    final List<Pod> pods = new ArrayList<>();
    final List<Run> runs = new ArrayList<>();
    /** Every address that a program might have been given, stale ones too. */
    final List<NodeAddress> addresses = new ArrayList<>(List.of(SERVICE));

    List<Pod> serviceBackends = List.of();
    List<Pod> proxyBackends = List.of();

    private final World world;
    private final Roce roce;
    private final NameServer names;
    private final List<Kind> kinds;
    private final List<InetAddress> ips = new ArrayList<>();
    /** When each host name was last answered with each IP address. */
    private final Map<InetAddress, Map<NodeAddress, Long>> answers = new HashMap<>();

    private int hostsNamed;

    Moves(World world, Roce roce) {
        this.world = world;
        this.roce = roce;
        names = world.platform.names();
        Set<Kind> chosen = EnumSet.allOf(Kind.class);
        chosen.removeIf(kind -> kind != Kind.MOVE && world.random.nextInt(3) == 0);
        kinds = List.copyOf(chosen);
        world.onLookUp = this::onLookUp;
        if (roce == null) {
            addresses.add(PROXY);
        }
        for (int i = 0; i <= world.plan.nodes(); i++) {
            // The first two listen, so that aliases have backends.
            Pod.Style style = world.pick(List.of(Pod.Style.values()).subList(0, i < 2 ? 2 : 3));
            String host = newHost();
            pods.add(new Pod(style, host, world.random.nextInt(3) == 0 ? null : "name-" + host, newIp()));
        }
        retarget();
    }

    void strike() throws RdsException {
        Pod pod = world.pick(pods);
        Pod other = world.pick(pods.stream().filter(each -> each != pod).toList());
        Kind kind = world.pick(kinds);
        world.note("makes " + kind, pod);
        switch (kind) {
            case RESTART -> stop(pod);
            case MOVE -> move(pod, newIp());
            case SWAP -> {
                InetAddress first = pod.ip;
                move(pod, other.ip);
                move(other, first);
            }
            case INHERIT -> {
                InetAddress ip = world.pick(ips);
                if (pods.stream().noneMatch(each -> each.ip.equals(ip))) {
                    move(pod, ip);
                }
            }
            case RENAME -> rename(pod, world.random.nextBoolean());
            case FALSE_CLAIM -> {
                if (pod.name != null) {
                    stop(pod);
                    pod.falseClaim = world.pick(addresses);
                }
            }
            case RETARGET -> retarget();
            case DNS_LAG -> names.setLag(1000L * world.anySize(25));
            case DNS_FAILURE -> names.setFailing(world.random.nextBoolean());
            case PARTITION -> {
                world.streams.block(pod.ip, other.ip);
                world.streams.block(other.ip, pod.ip);
            }
            case RESET -> {
                if (pod.isActive()) {
                    pod.run.node.resetConnections();
                }
            }
        }
    }

    void move(Pod pod, InetAddress ip) throws RdsException {
        stop(pod);
        pod.ip = ip;
        publish();
    }

    void rename(Pod pod, boolean hostToo) throws RdsException {
        stop(pod);
        String fresh = newHost();
        pod.name = "name-" + fresh;
        pod.host = hostToo ? fresh : pod.host;
        publish();
    }

    /** Ends a pod's run, with a goodbye or without. */
    void stop(Pod pod) throws RdsException {
        if (!pod.isActive()) {
            return;
        }
        Run run = pod.run;
        world.beforeStop.accept(run);
        run.leaving = true;
        run.leftAt = world.now();
        if (world.random.nextBoolean()) {
            world.note("closes", run);
            run.node.leave(Duration.ZERO);
        } else {
            world.note("crashes", run);
            end(pod);
        }
    }

    /** Ends a pod's partitions, and starts it unless its node or its IP address is still in use. */
    void mend(Pod pod) throws RdsException {
        for (InetAddress ip : ips) {
            world.streams.unblock(pod.ip, ip);
            world.streams.unblock(ip, pod.ip);
        }
        if (pod.run == null && pods.stream().noneMatch(other -> other.run != null && other.run.ip.equals(pod.ip))) {
            start(pod);
        }
    }

    /** Ends all faults but the moves themselves. */
    void calm() throws RdsException {
        names.setFailing(false);
        names.setLag(0);
        world.streams.reroute(Set.of(), Map.of());
        for (Pod pod : pods) {
            if (pod.falseClaim != null) {
                stop(pod);
                pod.falseClaim = null;
            }
        }
    }

    /** Returns 0 if the node did something, or else the time until its next timer. */
    long step(Pod pod) {
        Run run = pod.run;
        long wait = world.step(run.node);
        if (run.leaving && (run.node.isGoodbyeConfirmed() || world.now() - run.leftAt >= GOODBYE_NANOS)) {
            end(pod);
        }
        return wait;
    }

    InetAddress newIp() {
        InetAddress ip = world.platform.newAddress();
        ips.add(ip);
        addresses.add(Pod.addressOf(ip));
        return ip;
    }

    void setBackends(List<Pod> service, List<Pod> proxy) {
        serviceBackends = service;
        proxyBackends = proxy;
        publish();
    }

    private void start(Pod pod) throws RdsException {
        RdsNode.Builder builder = RdsNode.builder()
                .ioThreads(world.plan.ioThreads())
                .memoryLimit(Plan.MEMORY_LIMIT)
                .forgetTime(world.plan.forgetTime())
                .silenceLimit(Plan.SILENCE_LIMIT)
                .transport(roce == null ? TransportKind.TCP : TransportKind.IB);
        if (pod.advertised() == null) {
            builder.address(Pod.addressOf(pod.ip)).dialOnly();
        } else {
            builder.address(Pod.addressOf(pod.ip), pod.advertised());
        }
        if (pod.name != null) {
            builder.name(pod.name);
        }
        if (roce != null) {
            builder.adapter(roce.adapter);
        }
        CoreNode node = world.create(builder);
        Run run = new Run(runs.size(), pod, node, world.random.nextInt(4) == 0 ? 1 : 0);
        pod.run = run;
        runs.add(run);
        world.note("starts", run + ", advertising " + run.advertised);
        run.reachableAt.add(Pod.addressOf(pod.ip));
        answers.getOrDefault(pod.ip, Map.of()).forEach((host, at) -> {
            if (world.now() - at < ANSWER_NANOS) {
                run.reachableAt.add(host);
            }
        });
        publish();
        node.start();
    }

    private void end(Pod pod) {
        Run run = pod.run;
        pod.run = null;
        run.node.kill();
    }

    private void onLookUp(NodeAddress host, InetAddress ip) {
        answers.computeIfAbsent(ip, same -> new HashMap<>()).put(host, world.now());
        for (Pod pod : pods) {
            if (pod.run != null && pod.run.ip.equals(ip)) {
                pod.run.reachableAt.add(host);
            }
        }
    }

    private void retarget() {
        setBackends(someListeners(), someListeners());
    }

    private List<Pod> someListeners() {
        List<Pod> listeners =
                pods.stream().filter(pod -> pod.style != Pod.Style.ONLY_DIALS).toList();
        return List.of(world.pick(listeners), world.pick(listeners)).stream()
                .distinct()
                .toList();
    }

    private void publish() {
        pods.forEach(pod -> setRecord(pod.host, List.of(pod)));
        setRecord(SERVICE.host(), serviceBackends);
        List<InetAddress> backends = proxyBackends.stream().map(pod -> pod.ip).toList();
        world.streams.proxy(NameServer.parse(PROXY.host()), backends);
        backends.forEach(ip -> onLookUp(PROXY, ip));
    }

    private void setRecord(String host, List<Pod> targets) {
        List<InetAddress> wanted = targets.stream().map(pod -> pod.ip).toList();
        if (!wanted.equals(names.latest(host))) {
            names.set(host, wanted);
        }
    }

    private String newHost() {
        String host = "pod" + hostsNamed++;
        addresses.add(NodeAddress.parse(host));
        return host;
    }
}
