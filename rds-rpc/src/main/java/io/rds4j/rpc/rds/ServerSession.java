package io.rds4j.rpc.rds;

/**
 * What a server has said in answer to a hello.
 *
 * <p>The server read its clock before the client read the answer. So from then on, the server's clock is at least that reading plus the
 * time that has passed at the client, less any drift. A deadline that is converted so is never later than the client's own.
 *
 * @param token 0 for a server that has no sessions, and takes plain RPC-over-RDMA messages
 * @param clock the server's reading
 * @param heardAt the client's clock when the answer was read
 */
record ServerSession(long token, long clock, long heardAt) {
    /** NTP changes the rate of each clock by at most 500 parts in a million, so two may differ by one part in this many. */
    private static final int DRIFT_DIVISOR = 1000;

    boolean isPlain() {
        return token == 0;
    }

    long toServer(long clientTime) {
        long passed = clientTime - heardAt;
        return clock + passed - Math.abs(passed) / DRIFT_DIVISOR;
    }

    /** Returns about the latest that the client's clock can have shown at a time of the server's. */
    long toClient(long serverTime) {
        return heardAt + (serverTime - clock);
    }

    /** Returns a later answer, with this one's reading if that is the closer of the two, as when the later one was read late. */
    ServerSession update(ServerSession later) {
        long carried = toServer(later.heardAt);
        return later.token == token && carried - later.clock > 0
                ? new ServerSession(token, carried, later.heardAt)
                : later;
    }
}
