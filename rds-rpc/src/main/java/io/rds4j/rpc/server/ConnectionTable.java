package io.rds4j.rpc.server;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A server's connections, up to its limit. The carrier's lock guards it. */
public final class ConnectionTable<C extends ConnectionTable.Member> {
    /** One connection. */
    public interface Member {
        /** Returns whether it has no call and no unsent reply. */
        boolean isIdle();

        /** Ends it, and {@linkplain ConnectionTable#remove removes} it. */
        void close(String reason);
    }

    /** Ordered by the time of the last call, oldest first. */
    private final Set<C> members = new LinkedHashSet<>();

    private final int limit;

    public ConnectionTable(int limit) {
        this.limit = limit;
    }

    /**
     * Returns whether another connection fits. At the limit it closes the longest idle one, since a dead client never says
     * so.
     */
    public boolean tryFreeSlot() {
        if (members.size() < limit) {
            return true;
        }
        Optional<C> idle = members.stream().filter(Member::isIdle).findFirst();
        idle.ifPresent(member -> member.close("its slot was needed"));
        return idle.isPresent();
    }

    public void add(C member) {
        members.add(member);
    }

    public void onCall(C member) {
        if (members.remove(member)) {
            members.add(member);
        }
    }

    public void remove(C member) {
        members.remove(member);
    }

    /** Closes all connections, since a full heap may have left one inconsistent. */
    public void closeAll() {
        for (C member : List.copyOf(members)) {
            member.close("the JVM's heap was full");
            members.remove(member);
        }
    }

    public Collection<C> all() {
        return members;
    }
}
