package io.rds4j.ib.soft;

import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.scenario.MovingLanes;
import io.rds4j.core.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Verbs links on several I/O loops. */
class SoftLoopsTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void nothingIsLostOrReorderedWhileLanesMoveAndLinksBreak() throws Exception {
        MovingLanes.check(rig, List.of(open(), open()));
    }

    private CoreNode open() throws Exception {
        RdsNode.Builder builder = RdsNode.builder().address("127.0.0.1@0").ioThreads(3);
        return rig.open(builder.transport(TransportKind.IB).adapter("soft"), new SystemPlatform());
    }
}
