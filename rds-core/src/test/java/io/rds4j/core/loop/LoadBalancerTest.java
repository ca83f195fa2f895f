package io.rds4j.core.loop;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.flow.NodeMemory;
import io.rds4j.spi.NodeSettings;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Loops on a virtual clock, with lanes that cost a set time in each millisecond. */
class LoadBalancerTest {
    private static final int PROCESSORS = 4;

    private final List<Lane> lanes = new ArrayList<>();
    private long now;
    private IoLoops loops;

    @Test
    void aQuietNodeKeepsOneLoopWhateverItsLanes() {
        open(NodeSettings.DEFAULT_IO_THREADS, 100, 1);

        run(2000);

        assertThat(loops.io()).hasSize(1);
        assertThat(lanes).allMatch(lane -> lane.loop() == loops.first());
    }

    @Test
    void loopsStartUnderLoadUpToTheNumberOfProcessors() {
        open(NodeSettings.DEFAULT_IO_THREADS, 2, 300);
        run(2000);
        assertThat(laneCounts()).containsExactly(1, 1);

        add(14, 10_000);
        run(200);

        assertThat(loops.io().size()).isLessThanOrEqualTo(PROCESSORS);
        assertThat(laneCounts()).allMatch(count -> count > 0);
    }

    @Test
    void oneBusyLaneStartsNoThreadForTheIdleOnesBesideIt() {
        open(NodeSettings.DEFAULT_IO_THREADS, 1, 900);
        add(10, 0);

        run(2000);

        assertThat(loops.io()).hasSize(1);
    }

    @Test
    void aFixedNumberOfLoopsShareTheLanesEvenlyAndStartAsLanesCome() {
        open(3, 2, 0);
        assertThat(laneCounts()).containsExactly(1, 1);

        add(7, 0);

        assertThat(laneCounts()).containsExactly(3, 3, 3);
    }

    private void open(int ioThreads, int count, int micros) {
        loops = new IoLoops(() -> now, new NodeMemory(8 << 20)::newCaches, ioThreads, false, PROCESSORS, 0);
        add(count, micros);
    }

    private void add(int count, int micros) {
        for (int i = 0; i < count; i++) {
            Lane lane = new Lane(micros);
            lanes.add(lane);
            loops.balancer().add(lane);
        }
        loops.control().step();
    }

    private void run(int millis) {
        for (int i = 0; i < millis; i++) {
            long end = now + 1_000_000;
            lanes.forEach(Lane::schedule);
            loops.all().forEach(IoLoop::step);
            now = Math.max(now, end);
        }
    }

    private List<Integer> laneCounts() {
        return loops.io().stream()
                .map(loop -> loops.balancer().lanesOf(loop).size())
                .toList();
    }

    private final class Lane extends LoopTask implements LoadBalancer.Movable {
        private final int micros;
        private long traffic;

        Lane(int micros) {
            super(loops.control());
            this.micros = micros;
        }

        @Override
        protected boolean run() {
            now += 1000L * micros;
            traffic += micros;
            return micros > 0;
        }

        @Override
        public long takeTraffic() {
            long taken = traffic;
            traffic = 0;
            return taken;
        }

        @Override
        public boolean moveTo(IoLoop next) {
            setLoop(next);
            return true;
        }
    }
}
