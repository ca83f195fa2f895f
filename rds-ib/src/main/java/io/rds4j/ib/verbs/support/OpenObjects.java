package io.rds4j.ib.verbs.support;

import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DatagramQueuePair;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.VerbsObject;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** The objects of one context that are still open, for a provider to count and to close in a safe order. Thread-safe. */
public final class OpenObjects {
    /** In the order of closing: each may use those after it. */
    private static final List<Class<?>> KINDS = List.of(
            CmService.Listener.class,
            CmEndpoint.class,
            DatagramQueuePair.class,
            DatagramQueuePair.Destination.class,
            MemoryRegion.class,
            CompletionQueue.class,
            ProtectionDomain.class);

    private final Set<VerbsObject> open = Collections.newSetFromMap(new IdentityHashMap<>());

    public synchronized <T extends VerbsObject> T add(T object) {
        open.add(object);
        return object;
    }

    /** Returns whether it was open, so that closing twice does nothing. */
    public synchronized boolean remove(VerbsObject object) {
        return open.remove(object);
    }

    public synchronized int size() {
        return open.size();
    }

    /** Closes each, which must remove it. */
    public void closeAll() {
        for (Class<?> kind : KINDS) {
            snapshot().stream().filter(kind::isInstance).forEach(VerbsObject::close);
        }
    }

    private synchronized List<VerbsObject> snapshot() {
        return List.copyOf(open);
    }
}
