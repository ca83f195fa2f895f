package io.rds4j.cli.selftest.steps;

import io.rds4j.Counter;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;

/** The step in which the sides take turns to break the link under traffic. Each datagram must come once, and in order. */
public final class Resets {
    private static final int RESETS = 8;
    private static final int MAX_ROUNDS = 8 * RESETS;
    private static final int DATAGRAMS = 48;

    private Resets() {}

    public static ChildMessage run(Session session, Deadline deadline) throws IOException {
        long resentBefore = session.node.statistics().get(Counter.RETRANSMISSIONS);
        int resets = 0;
        int rounds = 0;
        do {
            boolean inFlight = round(session, session.turns().get(rounds++ % 2));
            if (session.exchange(inFlight ? 1 : 0) == 1 || inFlight) {
                resets++;
            }
        } while (resets < RESETS && rounds < MAX_ROUNDS && session.hasTime(deadline));
        long resent = session.node.statistics().get(Counter.RETRANSMISSIONS) - resentBefore;
        return ChildMessage.covered(
                resets,
                RESETS,
                "resets with datagrams in flight; none of " + Terminal.number(2L * DATAGRAMS * rounds) + " lost, "
                        + Terminal.number(resent + session.exchange(resent)) + " sent again");
    }

    /** Returns whether this side broke a link that had datagrams of its own in flight. */
    private static boolean round(Session session, boolean breaks) throws IOException {
        boolean inFlight = false;
        for (int i = 0; i < DATAGRAMS; i++) {
            session.sendPayload(size(i));
            if (breaks && i == DATAGRAMS / 2) {
                boolean pending = session.socket.sendSummary().pending() > 0;
                inFlight = session.node.resetConnections() > 0 && pending;
            }
        }
        for (int i = 0; i < DATAGRAMS; i++) {
            session.receivePayload(size(i));
        }
        return inFlight;
    }

    /** Some have many fragments, so that a reset may fall inside one. */
    private static int size(int index) {
        return index % 8 == 0 ? 50_000 : 100 * index;
    }
}
