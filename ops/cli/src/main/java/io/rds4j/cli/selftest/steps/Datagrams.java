package io.rds4j.cli.selftest.steps;

import io.rds4j.RdsSocket;
import java.io.IOException;
import java.util.stream.IntStream;

/** The steps that send datagrams of each size, both ways. */
public final class Datagrams {
    private static final int FRAGMENT_BYTES = 4096;
    private static final int LARGEST_SMALL = 2 * FRAGMENT_BYTES + 128;
    private static final int BATCH = 128;
    private static final int BATCH_BYTES = 512 << 10;

    private Datagrams() {}

    /** Tries every size up to a little over two fragments. */
    public static ChildMessage small(Session session, Deadline deadline) throws IOException {
        int done =
                exchangeSizes(session, IntStream.rangeClosed(0, LARGEST_SMALL).toArray(), deadline);
        return ChildMessage.reached(done - 1, LARGEST_SMALL);
    }

    /** Tries the sizes at and beside each power of two, and then each end of a fragment. The largest goes first. */
    public static ChildMessage large(Session session, Deadline deadline) throws IOException {
        int largest = RdsSocket.MAX_DATAGRAM_BYTES;
        IntStream powers = IntStream.iterate(largest, size -> size > LARGEST_SMALL, size -> size / 2);
        IntStream fragments = IntStream.range(3, largest / FRAGMENT_BYTES).map(count -> count * FRAGMENT_BYTES);
        int[] sizes = IntStream.concat(powers, fragments)
                .flatMap(edge -> IntStream.of(edge, edge - 1, edge + 1))
                .filter(size -> size <= largest)
                .distinct()
                .toArray();
        return ChildMessage.covered(
                exchangeSizes(session, sizes, deadline),
                sizes.length,
                "sizes around powers of two and ends of fragments, up to 1 MiB, both ways");
    }

    /** Returns how many of the sizes it got through. */
    private static int exchangeSizes(Session session, int[] sizes, Deadline deadline) throws IOException {
        int done = 0;
        do {
            int end = done;
            for (int bytes = 0; end < sizes.length && end - done < BATCH && bytes < BATCH_BYTES; end++) {
                bytes += sizes[end];
            }
            for (boolean sends : session.turns()) {
                for (int i = done; i < end; i++) {
                    if (sends) {
                        session.sendPayload(sizes[i]);
                    } else {
                        session.receivePayload(sizes[i]);
                    }
                }
            }
            done = end;
        } while (done < sizes.length && session.hasTime(deadline));
        return done;
    }
}
