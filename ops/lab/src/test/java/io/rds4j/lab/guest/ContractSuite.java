package io.rds4j.lab.guest;

import io.rds4j.RdsNode;
import io.rds4j.core.contract.RemoteSocketContract;

/** The socket contract between nodes that share a guest's Soft-RoCE device. */
class ContractSuite extends RemoteSocketContract {
    @Override
    protected RdsNode.Builder newNode() {
        return Guest.newNode();
    }

    @Override
    protected boolean hasKernelDevice() {
        return true;
    }

    @Override
    protected int volume(int usual) {
        return usual / 10;
    }
}
