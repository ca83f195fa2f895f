package io.rds4j.trials.soak;

import io.rds4j.Delivery;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Sorts every datagram by its fate. Readers have already checked order, duplicates and contents. */
final class Audit {
    static final String WRONG = "WRONG: ";

    final Map<String, Long> fates = new TreeMap<>();

    /**
     * Where in a stream its reader was killed, which alone excuses anything.
     *
     * @param firstOpen the first datagram that had no outcome just before
     * @param sentAtDeath how many were sent by the time that the reader was dead
     * @param sentAtReturn how many were sent by the time that its successor was reading
     * @param renamed whether the successor has another name, so that what was queued for the old one expires
     */
    record Kill(int incarnation, int firstOpen, int sentAtDeath, int sentAtReturn, boolean renamed) {}

    void add(Journal journal, boolean senderKilled, List<Kill> kills) {
        int before = 0;
        for (int number = 0, nextRead = -1; number < journal.sent(); number++) {
            while (nextRead < number || (nextRead < journal.sent() && journal.reader(nextRead) < 0)) {
                nextRead++;
            }
            boolean read = nextRead == number;
            boolean atTheEnd = nextRead >= journal.sent();
            int after = atTheEnd ? Integer.MAX_VALUE : journal.reader(nextRead);
            boolean queued = false;
            boolean open = false;
            boolean stranded = false;
            for (Kill kill : kills) {
                boolean here =
                        read ? after == kill.incarnation : before <= kill.incarnation && kill.incarnation < after;
                queued |= here && number < kill.sentAtDeath;
                boolean inFlight = here && kill.firstOpen <= number && number < kill.sentAtReturn;
                open |= inFlight;
                stranded |= inFlight && kill.renamed;
            }
            Delivery outcome = journal.outcome(number);
            String fate = outcome == Delivery.EXPIRED && stranded && !read
                    ? "reported expired, for a reader that was replaced"
                    : fate(outcome, read, queued, open, senderKilled && (read || atTheEnd || stranded));
            fates.merge(fate, 1L, Long::sum);
            before = read ? after : before;
        }
    }

    private static String fate(Delivery outcome, boolean read, boolean queued, boolean open, boolean orphaned) {
        if (outcome == Delivery.DELIVERED && (read || queued)) {
            return read ? "delivered and read" : "delivered, and in the queue of a reader that was killed";
        }
        if (outcome == Delivery.UNKNOWN && open) {
            return "reported unknown, at a reader that was killed";
        }
        if (outcome == null && orphaned) {
            return "pending when its sender was killed";
        }
        return WRONG + (read ? "read" : "not read") + ", with the outcome " + outcome;
    }

    boolean isClean() {
        return !fates.isEmpty() && fates.keySet().stream().noneMatch(fate -> fate.startsWith(WRONG));
    }
}
