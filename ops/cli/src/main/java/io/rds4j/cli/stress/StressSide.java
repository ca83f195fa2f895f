package io.rds4j.cli.stress;

import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;

/**
 * What one end of a run knows once the options are agreed.
 *
 * @param address its own IPv4 address
 * @param processId the low half of its RDMA patterns
 */
record StressSide(Options options, boolean active, int address, int peerAddress, int processId) {
    int port(int task) {
        return options.get(Field.BASE_PORT) + 1 + task;
    }

    boolean sendsRequests() {
        return active || !options.has(Field.ONE_WAY);
    }

    boolean getsRequests() {
        return !active || !options.has(Field.ONE_WAY);
    }
}
