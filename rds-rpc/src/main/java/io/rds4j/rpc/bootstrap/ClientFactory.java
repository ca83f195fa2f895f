package io.rds4j.rpc.bootstrap;

import io.rds4j.NoDeviceException;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.Interceptor;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.client.CallTable;
import io.rds4j.rpc.client.ClientCarrier;
import io.rds4j.rpc.rdma.RdmaClient;
import io.rds4j.rpc.rds.RdsClient;
import io.rds4j.rpc.spi.CarrierSpec;
import io.rds4j.rpc.spi.ClientProvider;
import io.rds4j.rpc.tcp.TcpClient;
import java.io.IOException;
import java.util.List;

/** Opens clients. Only the RDMA branch loads classes that need {@code rds-ib}. */
public final class ClientFactory implements ClientProvider<Procedure<?, ?>, Credential, Interceptor, RpcException> {
    @Override
    public CallTable open(CarrierSpec spec, int maxMessageBytes, int maxCalls, List<Interceptor> interceptors)
            throws IOException {
        return CallTable.start(openCarrier(spec), maxMessageBytes, maxCalls, interceptors);
    }

    private static ClientCarrier openCarrier(CarrierSpec spec) throws IOException {
        if (spec instanceof CarrierSpec.Rds rds) {
            return new RdsClient(rds.node());
        }
        if (spec instanceof CarrierSpec.Rdma rdma) {
            requireRdsIb();
            return new RdmaClient(rdma.adapter(), rdma.local());
        }
        return new TcpClient(((CarrierSpec.Tcp) spec).localHost());
    }

    static void requireRdsIb() throws NoDeviceException {
        try {
            Class.forName("io.rds4j.ib.verbs.VerbsProvider", false, ClientFactory.class.getClassLoader());
        } catch (ClassNotFoundException missing) {
            throw new NoDeviceException("RPC over RDMA needs io.rds4j:rds-ib on the class or module path", null);
        }
    }
}
