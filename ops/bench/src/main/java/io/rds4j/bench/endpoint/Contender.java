package io.rds4j.bench.endpoint;

import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.bench.rpc.GrpcService;
import io.rds4j.bench.rpc.RdsService;
import java.io.IOException;

/** What is measured. Each has its own pair of processes. */
public enum Contender {
    RDS4J("rds4j"),
    RDS4J_BUSY("rds4j, busy polling"),
    RDS4J_THREADS("rds4j"),
    RDS4J_64_PEERS("rds4j, 64 peers"),
    RDS4J_100_PEERS("rds4j, 100 peers"),
    RDS4J_PROXIED("rds4j"),
    RDS4J_READS("rds4j"),
    RDS4J_SOFT("rds4j, soft adapter"),
    RDS4J_DISNI("rds4j, DiSNI"),
    RDS4J_RPC("rds4j"),
    NIO_BLOCKING("bare NIO, blocking"),
    NIO_SPINNING("bare NIO, spinning"),
    NIO_BATCHED("bare NIO, batched"),
    BARE_UDP("bare UDP"),
    BARE_DISNI("bare DiSNI"),
    NETTY_INSIDE("Netty, inside its loop"),
    NETTY_OUTSIDE("Netty, outside its loop"),
    JEROMQ("JeroMQ"),
    JGROUPS("JGroups"),
    JGROUPS_PROXIED("JGroups"),
    AERON_BACKOFF("Aeron UDP, backing off"),
    AERON_SPINNING("Aeron UDP, spinning"),
    GRPC("gRPC"),
    GRPC_DIRECT("gRPC, direct executor");

    public final String label;

    Contender(String label) {
        this.label = label;
    }

    public boolean isProxied() {
        return this == RDS4J_PROXIED || this == JGROUPS_PROXIED;
    }

    /** Its processes are never pinned, since a service's threads share a machine's cores. */
    public boolean isService() {
        return this == RDS4J_RPC || this == GRPC || this == GRPC_DIRECT;
    }

    public boolean needsLab() {
        return this == RDS4J_DISNI || this == BARE_DISNI;
    }

    public Endpoint open(Setup setup) throws IOException {
        return switch (this) {
            case RDS4J, RDS4J_THREADS, RDS4J_PROXIED, RDS4J_READS -> new RdsEndpoint(setup, tcp());
            case RDS4J_BUSY -> new RdsEndpoint(setup, tcp().busyPoll());
            case RDS4J_64_PEERS -> nodeGroup(setup, 64);
            case RDS4J_100_PEERS -> nodeGroup(setup, 100);
            case RDS4J_SOFT -> new RdsEndpoint(setup, rdma().adapter("soft"));
            case RDS4J_DISNI -> new RdsEndpoint(setup, rdma().adapter(BareDisniEndpoint.DEVICE));
            case NIO_BLOCKING -> new NioEndpoint(setup, NioEndpoint.Mode.BLOCKING);
            case NIO_SPINNING -> new NioEndpoint(setup, NioEndpoint.Mode.SPINNING);
            case NIO_BATCHED -> new NioEndpoint(setup, NioEndpoint.Mode.BATCHED);
            case BARE_UDP -> new UdpEndpoint(setup);
            case BARE_DISNI -> new BareDisniEndpoint(setup);
            case NETTY_INSIDE -> new NettyEndpoint(setup, true);
            case NETTY_OUTSIDE -> new NettyEndpoint(setup, false);
            case JEROMQ -> new JeroMqEndpoint(setup);
            case JGROUPS, JGROUPS_PROXIED -> new JGroupsEndpoint(setup);
            case AERON_BACKOFF -> new AeronEndpoint(setup, false);
            case AERON_SPINNING -> new AeronEndpoint(setup, true);
            case RDS4J_RPC ->
                new ServiceEndpoint(
                        setup.role(),
                        new RdsService(tcp().address(setup.host() + "@0").open()));
            case GRPC, GRPC_DIRECT ->
                new ServiceEndpoint(setup.role(), new GrpcService(setup.host(), this == GRPC_DIRECT));
        };
    }

    static RdsNode.Builder tcp() {
        return RdsNode.builder().transport(TransportKind.TCP);
    }

    private static RdsNode.Builder rdma() {
        return RdsNode.builder().transport(TransportKind.IB);
    }

    private static Endpoint nodeGroup(Setup setup, int nodes) throws IOException {
        return setup.role() == Role.DRIVER ? new RdsEndpoint(setup, tcp()) : new RdsNodeGroup(setup, nodes);
    }
}
