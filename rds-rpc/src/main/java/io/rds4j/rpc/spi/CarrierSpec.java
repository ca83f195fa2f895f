package io.rds4j.rpc.spi;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import org.jspecify.annotations.Nullable;

/** The kind of a carrier, and its local end. */
public sealed interface CarrierSpec {
    record Rds(RdsNode node) implements CarrierSpec {}

    /** With no adapter name, the device that has the address is used. */
    record Rdma(NodeAddress local, @Nullable String adapter) implements CarrierSpec {}

    /** With no host, a server listens on loopback and a client binds no address. */
    record Tcp(@Nullable String localHost) implements CarrierSpec {}
}
