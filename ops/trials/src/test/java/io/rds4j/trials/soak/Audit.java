package io.rds4j.trials.soak;

import io.rds4j.Delivery;
import java.util.Map;
import java.util.TreeMap;

/** Sorts every datagram by its fate. Readers have already checked order, duplicates and contents. */
final class Audit {
    static final String WRONG = "WRONG: ";

    final Map<String, Long> fates = new TreeMap<>();

    /** Takes one stream, given whether its sender was killed, and the number of its reader's last life. */
    void add(Journal journal, boolean senderKilled, int lastLife) {
        int before = -1;
        for (int number = 0, nextRead = -1; number < journal.sent(); number++) {
            while (nextRead < number || (nextRead < journal.sent() && journal.reader(nextRead) < 0)) {
                nextRead++;
            }
            int reader = journal.reader(number);
            int after = nextRead < journal.sent() ? journal.reader(nextRead) : lastLife;
            // Only a kill of the reader excuses anything: it must lie just here in the stream.
            boolean atAKill = reader >= 0 ? reader < lastLife : Math.max(0, before) < after;
            fates.merge(
                    fate(journal.outcome(number), reader >= 0, atAKill, senderKilled, nextRead >= journal.sent()),
                    1L,
                    Long::sum);
            before = Math.max(before, reader);
        }
    }

    private static String fate(
            Delivery outcome, boolean read, boolean atAKill, boolean senderKilled, boolean atTheEnd) {
        if (outcome == Delivery.DELIVERED && (read || atAKill)) {
            return read ? "delivered and read" : "delivered, and in the queue of a reader that was killed";
        }
        if (outcome == Delivery.UNKNOWN && atAKill) {
            return "reported unknown, at a reader that was killed";
        }
        if (outcome == null && senderKilled && (read || atAKill || atTheEnd)) {
            return "pending when its sender was killed";
        }
        return WRONG + (read ? "read" : "not read") + ", with the outcome " + outcome;
    }

    boolean isClean() {
        return !fates.isEmpty() && fates.keySet().stream().noneMatch(fate -> fate.startsWith(WRONG));
    }
}
