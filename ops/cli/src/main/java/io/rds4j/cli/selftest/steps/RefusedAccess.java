package io.rds4j.cli.selftest.steps;

import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** The step in which each side tries what the other's region does not allow. Nothing may move, and the link must recover. */
public final class RefusedAccess {
    private static final int REGION_BYTES = 1000;
    private static final int ACCESS_BYTES = 100;

    /** The region covers only the start of this memory, so that a write past its end would be detected. */
    private static final int MEMORY_BYTES = 2 * REGION_BYTES;

    private static final List<Case> CASES = List.of(
            new Case("a write with no right to write", RegionOption.READ, true, 0, false),
            new Case("a write past the region's end", RegionOption.WRITE, true, REGION_BYTES, false),
            new Case("a write to a closed region", RegionOption.WRITE, true, 0, true),
            new Case("a read with no right to read", RegionOption.WRITE, false, 0, false),
            new Case(
                    "a read across the region's end", RegionOption.READ, false, REGION_BYTES - ACCESS_BYTES + 1, false),
            new Case("a read of a closed region", RegionOption.READ, false, 0, true));

    private RefusedAccess() {}

    private record Case(String name, RegionOption right, boolean writes, int offset, boolean closed) {}

    public static ChildMessage run(Session session, Deadline deadline) throws IOException {
        ByteBuffer readable = ByteBuffer.allocateDirect(ACCESS_BYTES);
        Payloads.fill(readable, 0, ACCESS_BYTES);
        int all = 2 * CASES.size();
        int done = 0;
        try (Region region = session.socket.getRegion(readable, RegionOption.READ)) {
            RemoteBuffer allowed = session.exchange(region);
            do {
                // The sides take turns, and swap cases in the second pass.
                boolean acts = session.turns().get((done + done / CASES.size()) % 2);
                Case next = CASES.get(done++ % CASES.size());
                attempt(session, next, acts);
                ByteBuffer copy = ByteBuffer.allocate(ACCESS_BYTES);
                allowed.read(0, copy);
                Payloads.check("a read after " + next.name, Payloads.of(0, ACCESS_BYTES), copy.flip());
            } while (done < all && session.hasTime(deadline));
            session.sync();
        }
        return ChildMessage.covered(
                done, all, "refusals (wrong right, out of range, closed region), each with recovery");
    }

    private static void attempt(Session session, Case next, boolean acts) throws IOException {
        ByteBuffer memory = ByteBuffer.allocateDirect(MEMORY_BYTES);
        Payloads.fill(memory, 1, MEMORY_BYTES);
        try (Region region = session.socket.getRegion(memory.slice(0, REGION_BYTES), next.right)) {
            RemoteBuffer remote = session.exchange(region);
            if (next.closed) {
                session.socket.freeRegion(region.cookie());
            }
            session.sync();
            if (acts) {
                expectRefusal(remote, next);
            }
            session.sync();
        }
        Payloads.check("the memory after " + next.name, Payloads.of(1, MEMORY_BYTES), memory);
    }

    private static void expectRefusal(RemoteBuffer remote, Case next) throws IOException {
        ByteBuffer local = ByteBuffer.allocate(ACCESS_BYTES);
        try {
            if (next.writes) {
                remote.write(next.offset, local);
            } else {
                remote.read(next.offset, local);
            }
        } catch (RdmaException failure) {
            if (failure.outcome() == RdmaOutcome.REMOTE_ERROR) {
                return;
            }
            throw new StepFailure(next.name + " ended as " + failure.outcome() + ", not REMOTE_ERROR");
        }
        throw new StepFailure(next.name + " was allowed");
    }
}
