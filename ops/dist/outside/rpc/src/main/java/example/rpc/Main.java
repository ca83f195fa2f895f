package example.rpc;

import io.rds4j.NoDeviceException;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import java.nio.ByteBuffer;

/** Calls over RDS and TCP without rds-ib, then tries the RDMA carrier, which needs it. */
public final class Main {
    private static final Procedure<ByteBuffer, Integer> MEASURE =
            new Program(0x2000_0001, 1).procedure(1, Xdr.bulk(1 << 20), Xdr.INT);

    private Main() {}

    public static void main(String[] args) throws Exception {
        try (RdsNode north = RdsNode.open("127.0.0.1@0");
                RdsNode south = RdsNode.open("127.0.0.1@0")) {
            System.out.println(call(Carrier.rds(north), Carrier.rds(south)));
        }
        System.out.println(call(Carrier.tcp(), Carrier.tcp()));
        Carrier rdma = Carrier.rdma(NodeAddress.parse("127.0.0.1@0"), "soft");
        try {
            System.out.println(call(rdma, rdma));
        } catch (NoDeviceException server) {
            System.out.println("server: " + server.getMessage());
        }
        try {
            RpcClient.open(rdma).close();
        } catch (NoDeviceException client) {
            System.out.println("client: " + client.getMessage());
        }
    }

    private static int call(Carrier from, Carrier to) throws Exception {
        try (RpcServer server = RpcServer.builder()
                        .handle(MEASURE, (bytes, caller) -> bytes.remaining())
                        .open(to, 0);
                RpcClient client = RpcClient.open(from)) {
            return client.call(server.address(), MEASURE, ByteBuffer.allocateDirect(100_000));
        }
    }
}
