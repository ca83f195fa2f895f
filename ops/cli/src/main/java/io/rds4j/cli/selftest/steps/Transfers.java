package io.rds4j.cli.selftest.steps;

import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The step in which each side reads and writes the other's region. The bytes around each range must not change. */
public final class Transfers {
    private static final int LARGEST = (1 << 20) + 1;

    /** A small, a medium and a large one come first, for a device that has no time for all. */
    private static final List<Integer> SIZES = List.of(
            1, 4097, 65_537, LARGEST, 2, 3, 7, 8, 31, 32, 33, 64, 65, 128, 129, 1023, 1024, 1025, 4095, 4096, 32_768,
            65_535, 65_536, 1 << 20);

    /** Odd, and so near a page's end that all but the shortest ranges cross it. */
    private static final int UNALIGNED = 4093;

    private static final int GUARD_BYTES = 64;
    private static final int MEMORY_BYTES = UNALIGNED + LARGEST + GUARD_BYTES;

    private Transfers() {}

    private record Case(int number, int size, int offset, boolean direct) {
        int span() {
            return offset + size + GUARD_BYTES;
        }

        ByteBuffer stored() {
            return Payloads.of(3 * number, span());
        }

        ByteBuffer overwritten() {
            return Payloads.of(3 * number + 1, span());
        }

        ByteBuffer written() {
            return Payloads.of(3 * number + 2, size);
        }

        String describe(String operation) {
            return "a " + operation + " of " + Terminal.number(size) + " bytes at offset " + Terminal.number(offset)
                    + ", with a " + (direct ? "direct" : "heap") + " buffer";
        }
    }

    public static ChildMessage run(Session session, Deadline deadline) throws IOException {
        List<Case> cases = new ArrayList<>();
        for (boolean swapped : List.of(false, true)) {
            for (int size : SIZES) {
                cases.add(new Case(cases.size(), size, UNALIGNED, !swapped));
                cases.add(new Case(cases.size(), size, 0, swapped));
            }
        }
        ByteBuffer memory = ByteBuffer.allocateDirect(MEMORY_BYTES);
        ByteBuffer direct = ByteBuffer.allocateDirect(MEMORY_BYTES);
        ByteBuffer heap = ByteBuffer.allocate(MEMORY_BYTES);
        int done = 0;
        try (Region region = session.socket.getRegion(memory, RegionOption.READ, RegionOption.WRITE)) {
            RemoteBuffer remote = session.exchange(region);
            do {
                Case next = cases.get(done++);
                memory.put(0, next.stored(), 0, next.span());
                session.sync();
                readAndWrite(remote, next, next.direct ? direct : heap);
                session.sync();
                Payloads.checkRange(next.describe("write"), memory, next.stored(), next.offset, next.written());
            } while (done < cases.size() && session.hasTime(deadline));
        }
        return ChildMessage.covered(
                done, cases.size(), "cases from 1 byte to 1 MiB: aligned and not, heap and direct, both ways");
    }

    private static void readAndWrite(RemoteBuffer remote, Case next, ByteBuffer local) throws IOException {
        local.put(0, next.overwritten(), 0, next.span());
        remote.read(next.offset, local.slice(next.offset, next.size));
        ByteBuffer expected = next.stored().slice(next.offset, next.size);
        Payloads.checkRange(next.describe("read"), local, next.overwritten(), next.offset, expected);
        local.put(next.offset, next.written(), 0, next.size);
        remote.write(next.offset, local.slice(next.offset, next.size));
    }
}
