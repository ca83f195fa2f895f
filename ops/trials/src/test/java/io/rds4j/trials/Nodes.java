package io.rds4j.trials;

import io.rds4j.RdsNode;
import io.rds4j.TransportKind;

/** Nodes on loopback. */
public final class Nodes {
    private Nodes() {}

    public static RdsNode.Builder over(TransportKind kind) {
        RdsNode.Builder builder = RdsNode.builder().address("127.0.0.1@0").transport(kind);
        return kind == TransportKind.IB ? builder.adapter("soft") : builder;
    }
}
