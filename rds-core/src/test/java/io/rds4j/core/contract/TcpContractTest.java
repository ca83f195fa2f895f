package io.rds4j.core.contract;

import io.rds4j.RdsNode;
import io.rds4j.core.testing.Rig;

class TcpContractTest extends RemoteSocketContract {
    @Override
    protected RdsNode.Builder newNode() {
        return Rig.tcp();
    }
}
