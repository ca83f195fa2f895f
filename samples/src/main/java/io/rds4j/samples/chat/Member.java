package io.rds4j.samples.chat;

import io.rds4j.RdsAddress;
import org.jspecify.annotations.Nullable;

/** What we know of another member. */
final class Member {
    final RdsAddress address;

    /** Its display name, which is unique. */
    String label;

    String normalized = "";

    /** Its latest message, or null if we have only been told of it. */
    @Nullable
    ChatMessage last;

    /** Whether it has yet to answer a hello, and since when. */
    boolean unconfirmed = true;

    long unconfirmedSince = System.nanoTime();
    boolean needsHello = true;
    boolean unreachable;

    /** Whether a send to it has timed out on a full queue. */
    boolean stalled;

    Member(RdsAddress address) {
        this.address = address;
        label = "(" + address + ")";
    }

    /** One that has not answered yet may be in any room. */
    boolean mayBeIn(String room) {
        return last == null || last.room().equals(room);
    }

    void markUnconfirmed() {
        unconfirmedSince = unconfirmed ? unconfirmedSince : System.nanoTime();
        unconfirmed = needsHello = true;
    }
}
