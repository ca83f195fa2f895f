package io.rds4j.rpc.contract;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcServer;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A soft device that stays open for a class's tests, as a real one would between two servers. */
public final class SoftPort implements BeforeAllCallback, AfterAllCallback {
    public static final NodeAddress ANY = NodeAddress.parse("127.0.0.1@0");

    private RpcServer keeper;

    public Carrier carrier() {
        return Carrier.rdma(keeper.address().node(), "soft");
    }

    @Override
    public void beforeAll(ExtensionContext context) throws RdsException {
        keeper = RpcServer.builder().open(Carrier.rdma(ANY, "soft"), 0);
    }

    @Override
    public void afterAll(ExtensionContext context) {
        keeper.close();
    }
}
