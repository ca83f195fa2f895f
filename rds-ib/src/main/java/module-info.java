import org.jspecify.annotations.NullMarked;

/** RDS over RDMA verbs. A node finds it by itself. */
@NullMarked
@SuppressWarnings({"requires-automatic", "module"}) // DiSNI has no module descriptor.
module io.rds4j.ib {
    requires io.rds4j.core;
    requires disni;
    requires org.slf4j;

    exports io.rds4j.ib.adapter to
            io.rds4j.cli,
            io.rds4j.rpc;
    exports io.rds4j.ib.verbs to
            io.rds4j.cli,
            io.rds4j.rpc;
    exports io.rds4j.ib.packet to
            io.rds4j.cli,
            io.rds4j.decode,
            io.rds4j.rpc;
    exports io.rds4j.ib.transport.handshake to
            io.rds4j.decode;
    exports io.rds4j.ib.transport.ring to
            io.rds4j.decode;

    uses io.rds4j.ib.verbs.VerbsProvider;

    provides io.rds4j.core.transport.TransportProvider with
            io.rds4j.ib.transport.IbTransportProvider;
    provides io.rds4j.ib.verbs.VerbsProvider with
            io.rds4j.ib.disni.DisniProvider,
            io.rds4j.ib.soft.SoftProvider;
}
