import org.jspecify.annotations.NullMarked;

/** RDS over RDMA verbs. A node finds it by itself. */
@NullMarked
module io.rds4j.ib {
    requires io.rds4j.core;
}
