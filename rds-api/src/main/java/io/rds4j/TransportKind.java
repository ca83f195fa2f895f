package io.rds4j;

/** What carries datagrams between two nodes. Datagrams within one node are handed over in memory. */
public enum TransportKind {
    /** RDMA verbs: InfiniBand or RoCE. It needs {@code rds-ib} and a device. */
    IB,
    /** TCP. It needs no native code, JVM flag or privilege. */
    TCP
}
