package io.rds4j.lab.guest;

import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.core.contract.RemoteSocketContract;

/** The socket contract between nodes that share a guest's Soft-RoCE device. */
class ContractSuite extends RemoteSocketContract {
    @Override
    protected RdsNode.Builder newNode() {
        return RdsNode.builder()
                .address(System.getProperty("lab.address") + "@0")
                .transport(TransportKind.IB);
    }

    @Override
    protected int volume(int usual) {
        return usual / 10;
    }
}
