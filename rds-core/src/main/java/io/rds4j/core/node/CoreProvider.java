package io.rds4j.core.node;

import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.spi.NodeProvider;
import io.rds4j.spi.NodeSettings;

/** Lets {@link RdsNode.Builder} find this module. */
public final class CoreProvider implements NodeProvider {
    @Override
    public RdsNode create(NodeSettings settings) throws RdsException {
        CoreNode node = CoreNode.create(settings, new SystemPlatform());
        ExitHook.add(node); // Not in CoreNode, so that test kit and simulator nodes add no shutdown hook.
        return node;
    }
}
