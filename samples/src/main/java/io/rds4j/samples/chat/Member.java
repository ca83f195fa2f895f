package io.rds4j.samples.chat;

import io.rds4j.RdsAddress;
import org.jspecify.annotations.Nullable;

/** What we know of another member. */
final class Member {
    final RdsAddress address;

    /** What it is shown as. No two members have the same. */
    String label;

    String outline = "";

    /** Its latest message, or null if we have only been told of it. */
    @Nullable
    Message last;

    /** Whether it must answer a greeting, and since when. */
    boolean inDoubt = true;

    long doubtedAt = System.nanoTime();
    boolean owedGreeting = true;
    boolean unreachable;

    /** Whether we have waited in vain for room to send to it. */
    boolean stalled;

    Member(RdsAddress address) {
        this.address = address;
        label = "(" + address + ")";
    }

    /** One that has not answered yet may be in any room. */
    boolean mayBeIn(String room) {
        return last == null || last.room().equals(room);
    }

    void doubt() {
        doubtedAt = inDoubt ? doubtedAt : System.nanoTime();
        inDoubt = owedGreeting = true;
    }
}
