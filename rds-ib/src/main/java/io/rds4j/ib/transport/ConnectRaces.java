package io.rds4j.ib.transport;

import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Holds back our request to a kernel while a connection that it asked for stands. It would refuse ours and end that one
 * too. Under the control lock.
 */
final class ConnectRaces {
    /** A kernel has one connection for each. */
    record Key(InetAddress address, int typeOfService) {}

    private final Map<Key, Integer> accepted = new HashMap<>();
    private final Map<Key, Set<Runnable>> held = new HashMap<>();

    void onAccepted(Key key) {
        accepted.merge(key, 1, Integer::sum);
    }

    /** Says that an accepted connection has ended, or has turned out not to be a kernel's. */
    void onCleared(Key key) {
        if (accepted.compute(key, (same, count) -> count == null || count == 1 ? null : count - 1) == null) {
            Objects.requireNonNullElse(held.remove(key), Set.<Runnable>of()).forEach(Runnable::run);
        }
    }

    void whenClear(Key key, Runnable request) {
        if (accepted.containsKey(key)) {
            held.computeIfAbsent(key, same -> new LinkedHashSet<>()).add(request);
        } else {
            request.run();
        }
    }

    void withdraw(Key key, Runnable request) {
        held.computeIfPresent(
                key, (same, requests) -> requests.remove(request) && requests.isEmpty() ? null : requests);
    }
}
