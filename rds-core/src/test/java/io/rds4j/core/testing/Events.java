package io.rds4j.core.testing;

import io.rds4j.PeerEvent;
import io.rds4j.RdsNode;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** Records a node's peer events. */
public final class Events implements Consumer<PeerEvent> {
    private final List<PeerEvent> events = new CopyOnWriteArrayList<>();

    private Events() {}

    public static Events of(RdsNode node) {
        Events events = new Events();
        node.addPeerListener(events);
        return events;
    }

    @Override
    public void accept(PeerEvent event) {
        events.add(event);
    }

    public List<PeerEvent.Kind> kinds() {
        return events.stream().map(PeerEvent::kind).toList();
    }

    /** Waits for the first event of a kind. */
    public PeerEvent await(PeerEvent.Kind kind) throws Exception {
        return await(kind, 1);
    }

    /** Waits for the nth event of a kind, counting from 1. */
    public PeerEvent await(PeerEvent.Kind kind, int nth) throws Exception {
        Await.until("event " + nth + " of kind " + kind, () -> ofKind(kind).size() >= nth);
        return ofKind(kind).get(nth - 1);
    }

    private List<PeerEvent> ofKind(PeerEvent.Kind kind) {
        return events.stream().filter(event -> event.kind() == kind).toList();
    }
}
