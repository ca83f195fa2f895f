package io.rds4j.trials.fences;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.receive.Inbox;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.II_Result;
import org.openjdk.jcstress.infra.results.IZZ_Result;
import org.openjdk.jcstress.infra.results.L_Result;

/** A deliverer and a reader meet in an {@link Inbox}. */
public final class InboxRaces {
    private InboxRaces() {}

    /** An outcome is how many whole datagrams the reader took, and how many were left. */
    @JCStressTest
    @Outcome(
            id = {"1, 2", "2, 1", "3, 0"},
            expect = ACCEPTABLE,
            desc = "Each was read once, whole and in order.")
    @Outcome(expect = FORBIDDEN, desc = "One was torn, repeated or lost.")
    @State
    public static class Publication {
        private final Port port = new Port();

        public Publication() {
            port.deliver(); // So the reader may be freeing the chunk that the next goes into.
        }

        @Actor
        public void deliverer() {
            port.deliver();
            port.deliver();
        }

        @Actor
        public void reader(II_Result result) {
            result.r1 = port.takeAll();
        }

        @Arbiter
        public void after(II_Result result) {
            result.r2 = port.takeAll();
        }
    }

    /** One datagram congests the port. An outcome is how many are unread, whether it is congested, and whether it holds a chunk. */
    @JCStressTest
    @Outcome(id = "0, false, false", expect = ACCEPTABLE, desc = "The reader took it.")
    @Outcome(id = "1, true, true", expect = ACCEPTABLE, desc = "The reader gave up first.")
    @Outcome(expect = FORBIDDEN, desc = "The congestion or the memory disagrees with the queue.")
    @State
    public static class Emptying {
        private static final int TRIES = 200;

        private final Port port = new Port();

        public Emptying() {
            port.inbox.setLimit(1);
        }

        @Actor
        public void deliverer() {
            port.deliver();
        }

        @Actor
        public void reader() {
            for (int i = 0; i < TRIES && port.inbox.isEmpty(); i++) {
                Thread.onSpinWait();
            }
            port.takeAll();
        }

        @Arbiter
        public void after(IZZ_Result result) {
            result.r2 = port.isCongested();
            result.r3 = port.holdsChunk();
            result.r1 = port.takeAll();
        }
    }

    @JCStressTest
    @Outcome(
            id = {"awake", "woken"},
            expect = ACCEPTABLE,
            desc = "The reader saw the datagram, or the deliverer saw the reader.")
    @Outcome(expect = FORBIDDEN, desc = "The reader would sleep with a datagram waiting.")
    @State
    public static class WakeUp {
        private final Port port = new Port();
        private volatile boolean delivered;
        private String fate = "awake";

        @Actor
        public void deliverer() {
            port.deliver();
            delivered = true;
        }

        @Actor
        public void reader() {
            port.readers.awaitUninterruptibly(this::endsWait, Deadlines.after(Deadlines.FOREVER));
        }

        /** Where the reader would park, it sees whether the deliverer takes it off the list. So no timeout decides the outcome. */
        private boolean endsWait() {
            if (!port.inbox.isEmpty()) {
                return true;
            }
            if (!port.readers.hasSleepers()) {
                return false;
            }
            while (!delivered) {
                Thread.onSpinWait();
            }
            fate = port.readers.hasSleepers() ? "forgotten" : "woken";
            return true;
        }

        @Arbiter
        public void after(L_Result result) {
            result.r1 = port.takeAll() == 1 ? fate : "no datagram";
        }
    }
}
