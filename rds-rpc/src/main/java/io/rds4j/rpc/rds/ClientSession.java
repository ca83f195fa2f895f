package io.rds4j.rpc.rds;

import io.rds4j.RdsAddress;
import io.rds4j.core.concurrent.IntMap;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.rpc.server.ClientAccount;
import io.rds4j.rpc.support.HandlerThread;
import java.util.List;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/** What a server knows of one client's socket. Thread-safe. */
final class ClientSession {
    final RdsAddress source;

    private final ClientAccount[] accounts = new ClientAccount[HandlerThread.MAX_DEPTH + 1];
    private final IntMap<RdsRequest> byXid = new IntMap<>();
    private final Ring<RdsRequest> requests = new Ring<>();

    /** The client that said hello, and the token that it was given. */
    private long client;

    private volatile long token;
    private long lastBegun;
    private boolean sealed;

    /** Whether a datagram has come since the server last looked. */
    private boolean used = true;

    private boolean forgotten;

    /** Whether the server checks its calls from time to time. */
    private boolean watched;

    ClientSession(RdsAddress source) {
        this.source = source;
    }

    /** Only the reader calls it. */
    ClientAccount account(int depth) {
        if (accounts[depth] == null) {
            accounts[depth] = new ClientAccount(depth);
        }
        return accounts[depth];
    }

    /** Returns 0 if no client has said hello. */
    long token() {
        return token;
    }

    /** Gives a new client a new token. Returns the calls of the client that had the socket's address before it. */
    synchronized List<RdsRequest> greet(long newClient, RandomGenerator random) {
        if (token != 0 && client == newClient) {
            return List.of();
        }
        List<RdsRequest> orphans =
                requests.toList().stream().filter(RdsRequest::isInSession).toList();
        client = newClient;
        token = random.nextLong() | 1;
        lastBegun = 0;
        return orphans;
    }

    /** Returns false if the session has been forgotten. */
    synchronized boolean tryUse() {
        used = true;
        return !forgotten;
    }

    /** Returns whether it is now forgotten, which it is if it has no calls, and has not been used since the last try or {@code anyway}. */
    synchronized boolean tryForget(boolean anyway) {
        forgotten |= requests.isEmpty() && (anyway || !used);
        used = !requests.isEmpty();
        return forgotten;
    }

    /** Returns its calls. If there are none, the next {@link #add} returns true. */
    synchronized List<RdsRequest> watch() {
        watched = !requests.isEmpty();
        return requests();
    }

    /** Returns whether the server must begin to watch the session. */
    synchronized boolean add(RdsRequest request) {
        // The client may send a call again before its earlier attempt has been removed.
        byXid.remove(request.xid);
        byXid.put(request.xid, request);
        requests.add(request.place);
        boolean first = !watched;
        watched = true;
        return first;
    }

    synchronized @Nullable RdsRequest find(int xid) {
        return byXid.get(xid);
    }

    synchronized void remove(RdsRequest request) {
        request.place.unlink();
        if (request.equals(byXid.get(request.xid))) {
            byXid.remove(request.xid);
        }
    }

    synchronized List<RdsRequest> requests() {
        return requests.isEmpty() ? List.of() : requests.toList();
    }

    /** Returns whether a call of the session may begin, and if so, notes that it has. */
    synchronized boolean tryBegin(SessionWire.Prefix call) {
        if (sealed || call.token() != token) {
            return false;
        }
        lastBegun = Math.max(lastBegun, call.sequence());
        return true;
    }

    /** Lets no more calls begin, and returns the goodbye that says so. */
    synchronized SessionWire.Goodbye seal(long now) {
        sealed = true;
        return new SessionWire.Goodbye(token, now, lastBegun);
    }
}
