package example.calls;

import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.testkit.TestCluster;
import java.nio.ByteBuffer;

/** A call between nodes that look for a device, between nodes on the soft adapter, and in a test cluster. */
public final class Main {
    private static final Procedure<ByteBuffer, Integer> MEASURE =
            new Program(0x2000_0001, 1).procedure(1, Xdr.bulk(1 << 20), Xdr.INT);

    private Main() {}

    public static void main(String[] args) throws Exception {
        try (RdsNode north = RdsNode.open("127.0.0.1@0");
                RdsNode south = RdsNode.open("127.0.0.1@0");
                RdsNode east = openOnSoft();
                RdsNode west = openOnSoft();
                TestCluster cluster = new TestCluster()) {
            System.out.println(
                    call(north, south) + " " + call(east, west) + " " + call(cluster.add("up"), cluster.add("down")));
        }
    }

    private static RdsNode openOnSoft() throws Exception {
        return RdsNode.builder()
                .address("127.0.0.1@0")
                .transport(TransportKind.IB)
                .adapter("soft")
                .open();
    }

    private static int call(RdsNode from, RdsNode to) throws Exception {
        try (RpcServer server = RpcServer.builder()
                        .handle(MEASURE, (bytes, caller) -> bytes.remaining())
                        .open(Carrier.rds(to), 4000);
                RpcClient client = RpcClient.open(Carrier.rds(from))) {
            return client.call(server.address(), MEASURE, ByteBuffer.allocateDirect(100_000));
        }
    }
}
