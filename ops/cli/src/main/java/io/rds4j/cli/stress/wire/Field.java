package io.rds4j.cli.stress.wire;

import io.rds4j.RdsSocket;

/** The fields of the options block: where each is in the short form, its default, and the values that we accept. */
public enum Field {
    DEPTH("depth", "-d", 0, 4, 1, 1, 65_536),
    REQUEST_BYTES("request size", "-q", 4, 4, 1024, StressHeader.OLD_BYTES, RdsSocket.MAX_DATAGRAM_BYTES),
    ACK_BYTES("ack size", "-a", 8, 4, StressHeader.BYTES, StressHeader.OLD_BYTES, RdsSocket.MAX_DATAGRAM_BYTES),
    RDMA_BYTES("RDMA size", "-D", 12, 4, 0, 0, 1 << 20),
    PASSIVE_ADDRESS("passive address", "-s", 16, 4, 0),
    ACTIVE_ADDRESS("active address", "-r", 20, 4, 0),
    BASE_PORT("base port", "-p", 24, 2, 4000, 1, 65_534),
    TASKS("tasks", "-t", 26, 2, 1, 1, 512),
    RUN_SECONDS("run time", "-T", 28, 4, 0),
    SUMMARY_ONLY("summary only", "-z", 32, 1, 0),
    REAL_TIME("real-time priority", "-R", 33, 1, 0),
    TRACE("trace", "-V", 34, 1, 0),
    VERIFY("verify", "-v", 35, 1, 0),
    SHOW_PARAMS("show params", "--show-params", 36, 1, 0),
    SHOW_PERFDATA("show perfdata", "--show-perfdata", 37, 1, 0),
    CONGESTION_MONITOR("congestion monitor", "--use-cong-monitor", 38, 1, 1),
    USE_ONCE("RDMA use-once", "--rdma-use-once", 39, 1, 0),
    GET_MR("RDMA get-MR", "--rdma-use-get-mr", 40, 1, 0),
    FENCE("RDMA fence", "--rdma-use-fence", 41, 1, 1),
    CACHE_REGIONS("RDMA cache", "--rdma-cache-mrs", 42, 1, 0),
    KEY_METER("key-o-meter", "--rdma-key-o-meter", 43, 1, 0),
    /** It has no flag and no effect, but the real tool sends it. */
    SUPPRESS_WARNINGS("suppress warnings", "", 44, 1, 0xFF),
    ONE_WAY("one-way", "-o", 45, 1, 0),
    RDMA_MODE("RDMA mode", "-M", 46, 1, 0, 0, 2),
    RDMA_BUFFERS("RDMA buffer count", "-I", 47, 4, 1, 1, 512),
    RDMA_ALIGNMENT("RDMA alignment", "--rdma-alignment", 51, 4, 0, 0, 4096),
    CONNECT_RETRIES("connect retries", "--connect-retries", 55, 4, 0),
    // Only the long form has these two.
    TYPE_OF_SERVICE("type of service", "-Q", 59, 1, 0),
    ASYNC("async", "--async", 60, 1, 0, 0, 0);

    public final String label;
    public final String flag;
    final int offset;
    final int bytes;
    final long byDefault;
    final long least;
    final long most;

    Field(String label, String flag, int offset, int bytes, long byDefault) {
        this(label, flag, offset, bytes, byDefault, 0, (1L << (8 * bytes)) - 1);
    }

    Field(String label, String flag, int offset, int bytes, long byDefault, long least, long most) {
        this.label = label;
        this.flag = flag;
        this.offset = offset;
        this.bytes = bytes;
        this.byDefault = byDefault;
        this.least = least;
        this.most = most;
    }

    /** Returns the flag that sets it, or nothing. */
    public String flag() {
        return flag;
    }

    String describe() {
        return flag.isEmpty() ? label : label + " (" + flag + ")";
    }
}
