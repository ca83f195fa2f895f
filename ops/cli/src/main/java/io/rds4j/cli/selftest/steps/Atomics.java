package io.rds4j.cli.selftest.steps;

import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Locale;

/** The step in which each side changes a word of the other's, and checks each old value. */
public final class Atomics {
    private static final int ROUNDS = 64;
    private static final int WORD = Long.BYTES;

    /** Its bytes all differ, which shows a wrong byte order. */
    private static final long FIRST = 0x0102_0304_ffff_fff0L;

    private static final long ADDEND = 0x1000_0000_0000_0021L;

    private Atomics() {}

    public static ChildMessage run(Session session, boolean deviceHasThem, Deadline deadline) throws IOException {
        boolean peerHasThem = session.exchange(deviceHasThem ? 1 : 0) == 1;
        if (!deviceHasThem || !peerHasThem) {
            return new ChildMessage(
                    ChildMessage.Kind.UNSUPPORTED, (deviceHasThem ? "the peer's" : "the") + " device has none");
        }
        ByteBuffer memory = ByteBuffer.allocateDirect(4 * WORD).alignedSlice(WORD);
        Payloads.fill(memory, 0, 3 * WORD);
        memory.order(ByteOrder.nativeOrder()).putLong(WORD, FIRST);
        long word = FIRST;
        int done = 0;
        try (Region region = session.socket.getRegion(memory, RegionOption.ATOMIC)) {
            RemoteBuffer remote = session.exchange(region);
            do {
                expect("fetch-and-add", word, remote.fetchAndAdd(WORD, ADDEND));
                word += ADDEND;
                expect("a compare-and-swap that must miss", word, remote.compareAndSwap(WORD, ~word, 0));
                long next = Long.rotateLeft(word, 9);
                expect("compare-and-swap", word, remote.compareAndSwap(WORD, word, next));
                word = next;
                session.sync();
                ByteBuffer expected =
                        ByteBuffer.allocate(WORD).order(ByteOrder.nativeOrder()).putLong(0, word);
                Payloads.checkRange("the word of the atomics", memory, Payloads.of(0, 3 * WORD), WORD, expected);
            } while (++done < ROUNDS && session.hasTime(deadline));
        }
        return ChildMessage.covered(done, ROUNDS, "rounds of fetch-and-add and compare-and-swap, both ways");
    }

    private static void expect(String operation, long expected, long old) throws StepFailure {
        if (old != expected) {
            throw new StepFailure(String.format(
                    Locale.ROOT,
                    "wrong data from %s: the old value is 0x%016x, not 0x%016x",
                    operation,
                    old,
                    expected));
        }
    }
}
