package io.rds4j.cli.selftest.steps;

import io.rds4j.cli.console.Terminal;
import io.rds4j.ib.adapter.Adapter;
import java.io.IOException;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The step that sends verbs SENDs of each size, both ways. An RDS frame has at least 48 bytes, and drivers have paths of
 * their own for shorter messages, which RPC over RDMA does send.
 */
public final class RawSends {
    /** Past the largest MTU and the largest RDS frame. */
    private static final int SIZES = 17 * 256;

    private static final int SIZES_PER_TIME_CHECK = 256;
    private static final int SLOT_BYTES = SIZES + 64;

    /** The payload that an inbox slot holds before its message comes. */
    private static final int UNTOUCHED = 2 * SIZES;

    private RawSends() {}

    public static ChildMessage run(Session session, Adapter adapter, @Nullable InetAddress peer, Deadline deadline)
            throws IOException {
        RawConnection connection = new RawConnection(session, adapter, SLOT_BYTES);
        clearInbox(connection);
        connection.connect(peer);
        int size = 0;
        do {
            for (int end = size + SIZES_PER_TIME_CHECK; size < end; size += RawConnection.BATCH) {
                exchangeSizes(session, connection, size);
            }
        } while (session.hasTime(deadline) && size < SIZES);
        return ChildMessage.reached(size - 1, SIZES - 1);
    }

    private static void exchangeSizes(Session session, RawConnection connection, int firstSize) throws IOException {
        try {
            for (boolean sends : session.turns()) {
                if (sends) {
                    send(connection, firstSize, session.leads);
                } else {
                    receive(connection, firstSize, !session.leads);
                }
            }
        } catch (IOException failure) {
            throw new StepFailure(StepFailure.describe(failure) + "; the sizes were " + Terminal.number(firstSize)
                    + " to " + Terminal.number(firstSize + RawConnection.BATCH - 1));
        }
    }

    private static void send(RawConnection connection, int firstSize, boolean fromLeader) throws IOException {
        for (int slot = 0; slot < RawConnection.BATCH; slot++) {
            int size = firstSize + slot;
            Payloads.fill(connection.outbox.slice(slot * SLOT_BYTES, SLOT_BYTES), number(size, fromLeader), size);
        }
        connection.send(firstSize);
    }

    private static void receive(RawConnection connection, int firstSize, boolean fromLeader) throws IOException {
        List<Integer> lengths = connection.receive();
        for (int slot = 0; slot < RawConnection.BATCH; slot++) {
            int size = firstSize + slot;
            String what = "a SEND of " + Terminal.number(size) + " bytes";
            if (lengths.get(slot) != size) {
                throw new StepFailure("wrong data in " + what + ": " + Terminal.number(lengths.get(slot)) + " came");
            }
            Payloads.checkRange(
                    what,
                    connection.inbox.slice(slot * SLOT_BYTES, SLOT_BYTES),
                    Payloads.of(UNTOUCHED, SLOT_BYTES),
                    0,
                    Payloads.of(number(size, fromLeader), size));
        }
        clearInbox(connection);
        connection.postReceives();
    }

    private static void clearInbox(RawConnection connection) {
        for (int slot = 0; slot < RawConnection.BATCH; slot++) {
            Payloads.fill(connection.inbox.slice(slot * SLOT_BYTES, SLOT_BYTES), UNTOUCHED, SLOT_BYTES);
        }
    }

    private static int number(int size, boolean fromLeader) {
        return fromLeader ? size : SIZES + size;
    }
}
