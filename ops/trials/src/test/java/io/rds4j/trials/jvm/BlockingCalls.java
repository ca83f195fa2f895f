package io.rds4j.trials.jvm;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.TransportKind;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.trials.Nodes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.concurrent.Callable;

/** Makes calls again and again, each time with another of the caller's {@link FailingAllocations}, and returns how many failed. */
public final class BlockingCalls implements Callable<Integer> {
    /** It ends after this many rounds in a row that reach no new allocation. */
    private static final int QUIET_ROUNDS = 20;

    private static final Procedure<ByteBuffer, ByteBuffer> ECHO =
            new Program(0x2000_0001, 1).procedure(1, Xdr.bulk(1 << 20), Xdr.bulk(1 << 20));
    private static final CallOptions BRIEFLY = CallOptions.DEFAULT.withTimeout(Duration.ofMillis(500));

    private final String kind;

    public BlockingCalls(String carrier) {
        kind = carrier;
    }

    @Override
    public Integer call() throws Exception {
        RdsAddress server = RpcServer.builder()
                .handle(ECHO, (bytes, caller) -> bytes)
                .open(carrier(), 0)
                .address();
        RpcClient client =
                RpcClient.builder().intercept(call -> (result, failure) -> {}).open(carrier());
        for (int length : new int[] {100, 40_000, 400_000}) {
            ByteBuffer sent = ByteBuffer.allocate(length).putInt(length - 4, length);
            for (int quiet = 0; quiet < QUIET_ROUNDS; ) {
                callUntilRight(client, server, sent);
                int before = FailingAllocations.failures();
                FailingAllocations.armForCaller();
                try {
                    check(sent, client.call(server, ECHO, sent, BRIEFLY));
                } catch (RpcException refused) {
                    // As it promises.
                } finally {
                    FailingAllocations.arm(false);
                }
                quiet = FailingAllocations.failures() == before ? quiet + 1 : 0;
            }
        }
        return FailingAllocations.failures();
    }

    /** The client replaces its connections after a failure, which may end one more call. */
    private static void callUntilRight(RpcClient client, RdsAddress server, ByteBuffer sent) throws RpcException {
        try {
            check(sent, client.call(server, ECHO, sent));
        } catch (RpcException failure) {
            if (failure.reason() == RpcException.Reason.TIMEOUT) {
                throw new AssertionError("the next call hangs", FailingAllocations.lastFailure());
            }
            check(sent, client.call(server, ECHO, sent));
        }
    }

    private static void check(ByteBuffer sent, ByteBuffer echo) {
        if (!echo.equals(sent)) {
            throw new AssertionError("a result is wrong", FailingAllocations.lastFailure());
        }
    }

    private Carrier carrier() throws IOException {
        return switch (kind) {
            case "rds" -> Carrier.rds(Nodes.over(TransportKind.TCP).open());
            case "rds-rdma" -> Carrier.rds(Nodes.over(TransportKind.IB).open());
            case "rdma" -> Carrier.rdma(NodeAddress.parse("127.0.0.1@0"), "soft");
            default -> Carrier.tcp();
        };
    }
}
