package io.rds4j.core.rdma;

import static io.rds4j.RegionOption.INVALIDATE;
import static io.rds4j.RegionOption.READ;
import static io.rds4j.RegionOption.USE_ONCE;
import static io.rds4j.RegionOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsException;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.IoLoops;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

/** A use-once region whose datagram may have overtaken its read, as only a kernel's does. */
class SocketRegionsTest {
    private long now;
    private final IoLoop control = new IoLoops(() -> now, new NodeMemory(8 << 20)::newCaches, 1, false).control();
    private final RegionTable table = new RegionTable(List.of());
    private final SocketRegions regions = new SocketRegions(table, control);

    private Region useUp(RegionOption... options) throws RdsException {
        Region region = regions.add(ByteBuffer.allocateDirect(8), List.of(options));
        regions.onUsed(Cookies.key(region.cookie()), true);
        return region;
    }

    private boolean works(Region region) {
        return table.find(Cookies.key(region.cookie())) != null;
    }

    private void pass(long millis) {
        now += TimeUnit.MILLISECONDS.toNanos(millis);
        control.step();
    }

    @Test
    void eachWorksForOneMoreSecond() throws Exception {
        Region first = useUp(READ, USE_ONCE);
        pass(600);
        Region second = useUp(READ, USE_ONCE);
        assertThat(List.of(first.isOpen(), works(first))).containsExactly(false, true);
        pass(400);
        assertThat(List.of(works(first), works(second))).containsExactly(false, true);
        pass(600);
        assertThat(works(second)).isFalse();
    }

    @Test
    void invalidateFlushAndCloseEachEndItAtOnce() throws Exception {
        assertThat(works(useUp(READ, USE_ONCE, INVALIDATE))).isFalse();
        assertThat(works(useUp(WRITE, USE_ONCE))).as("no read can be running").isFalse();
        Region closed = useUp(READ, USE_ONCE);
        Region flushed = useUp(READ, USE_ONCE);
        Region lasting = useUp(READ);
        closed.close();
        assertThat(List.of(works(closed), works(flushed))).containsExactly(false, true);
        regions.flush();
        assertThat(List.of(works(flushed), works(lasting))).containsExactly(false, true);
    }
}
