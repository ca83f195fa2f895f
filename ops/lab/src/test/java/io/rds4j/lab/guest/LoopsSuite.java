package io.rds4j.lab.guest;

import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.scenario.MovingLanes;
import io.rds4j.core.testing.Rig;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Links of a guest's Soft-RoCE device on several I/O loops. */
class LoopsSuite {
    @RegisterExtension
    final Rig rig = new Rig();

    @Test
    void nothingIsLostOrReorderedWhileLanesMoveAndLinksBreak() throws Exception {
        MovingLanes.check(rig, List.of(open(), open()));
    }

    private CoreNode open() throws Exception {
        return rig.open(Guest.newNode().ioThreads(3), new SystemPlatform());
    }
}
