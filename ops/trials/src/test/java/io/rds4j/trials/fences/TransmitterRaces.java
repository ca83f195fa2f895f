package io.rds4j.trials.fences;

import static org.openjdk.jcstress.annotations.Expect.ACCEPTABLE;
import static org.openjdk.jcstress.annotations.Expect.FORBIDDEN;

import io.rds4j.core.send.Transmitter;
import org.openjdk.jcstress.annotations.Actor;
import org.openjdk.jcstress.annotations.Arbiter;
import org.openjdk.jcstress.annotations.JCStressTest;
import org.openjdk.jcstress.annotations.Outcome;
import org.openjdk.jcstress.annotations.State;
import org.openjdk.jcstress.infra.results.L_Result;

/** A sender appends while another thread may hold the {@link Transmitter}'s bit. An outcome is the frames on the link, a letter each. */
public final class TransmitterRaces {
    private TransmitterRaces() {}

    /** The other thread is a sender too. */
    @JCStressTest
    @Outcome(
            id = {"ab", "ba"},
            expect = ACCEPTABLE,
            desc = "Each frame went once.")
    @Outcome(expect = FORBIDDEN, desc = "A frame was stranded or repeated.")
    @State
    public static class TwoSenders {
        private final Lane lane = new Lane().attach();

        @Actor
        public void first() {
            lane.send('a');
        }

        @Actor
        public void second() {
            lane.send('b');
        }

        @Arbiter
        public void after(L_Result result) {
            result.r1 = lane.finish();
        }
    }

    /** The loop is writing a burst, and the sender leaves its frame to a flush that is pending. */
    @JCStressTest
    @Outcome(id = "abc", expect = ACCEPTABLE, desc = "Each frame went once.")
    @Outcome(expect = FORBIDDEN, desc = "A frame was stranded or repeated.")
    @State
    public static class Flush {
        private final Lane lane = new Lane().attach();

        public Flush() {
            lane.send('a');
            lane.send('b');
        }

        @Actor
        public void sender() {
            lane.send('c');
        }

        @Actor
        public void loop() {
            lane.loops.control().step();
        }

        @Arbiter
        public void after(L_Result result) {
            result.r1 = lane.finish();
        }
    }

    /** The bit is held to move the lane, by a thread that writes nothing. */
    @JCStressTest
    @Outcome(id = "a", expect = ACCEPTABLE, desc = "Each frame went once.")
    @Outcome(expect = FORBIDDEN, desc = "A frame was stranded or repeated.")
    @State
    public static class Move {
        private final Lane lane = new Lane().attach();

        @Actor
        public void sender() {
            lane.send('a');
        }

        @Actor
        public void control() {
            lane.loops.control().lock().run(() -> lane.queue.moveTo(lane.loops.first(), () -> true));
        }

        @Arbiter
        public void after(L_Result result) {
            result.r1 = lane.finish();
        }
    }

    /** A sender that finds no link leaves its frame to the thread that brings one. */
    @JCStressTest
    @Outcome(id = "a", expect = ACCEPTABLE, desc = "Each frame went once.")
    @Outcome(expect = FORBIDDEN, desc = "A frame was stranded or repeated.")
    @State
    public static class NewLink {
        private final Lane lane = new Lane();

        @Actor
        public void sender() {
            lane.send('a');
        }

        @Actor
        public void control() {
            lane.attach();
        }

        @Arbiter
        public void after(L_Result result) {
            result.r1 = lane.finish();
        }
    }
}
