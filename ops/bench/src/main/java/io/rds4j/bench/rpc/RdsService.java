package io.rds4j.bench.rpc;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The service on {@link Carrier#rds}, with default settings. */
@SuppressWarnings("NullAway") // It sees neither that connect comes first, nor that void's value is null.
public final class RdsService implements CallService {
    private static final int PORT = 4000;
    private static final Program PROGRAM = new Program(0x2000_0001, 1);
    private static final Procedure<byte[], byte[]> ECHO = PROGRAM.procedure(1, Xdr.opaque(256), Xdr.opaque(256));
    private static final Procedure<ByteBuffer, Long> PUT = PROGRAM.procedure(2, Xdr.bulk(BLOCK_BYTES), Xdr.HYPER);
    private static final Procedure<@Nullable Void, ByteBuffer> GET =
            PROGRAM.procedure(3, Xdr.VOID, Xdr.bulk(BLOCK_BYTES));
    private static final Procedure<@Nullable Void, List<Item>> LIST = PROGRAM.procedure(4, Xdr.VOID, Item.LIST_CODEC);

    private final RdsNode node;
    private RpcClient client;
    private RdsAddress server;

    public RdsService(RdsNode node) {
        this.node = node;
    }

    @Override
    public int serve() throws IOException {
        ByteBuffer stored = ByteBuffer.wrap(CallService.block());
        RpcServer.builder()
                .handle(ECHO, (message, caller) -> message)
                .handle(PUT, (block, caller) -> CallService.digest(block))
                .handle(GET, (nothing, caller) -> stored)
                .handle(LIST, (nothing, caller) -> Item.ALL)
                .open(Carrier.rds(node), PORT);
        return node.address().nodePort();
    }

    @Override
    public void connect(int port) throws IOException {
        client = RpcClient.open(Carrier.rds(node));
        server = new NodeAddress(node.address().host(), port).port(PORT);
    }

    @Override
    public ByteBuffer echo(byte[] message) throws IOException {
        return ByteBuffer.wrap(client.call(server, ECHO, message));
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // The action reports both endings.
    public void echoAsync(byte[] message, Consumer<ByteBuffer> onResult, Consumer<Throwable> onFailure) {
        client.callAsync(server, ECHO, message).whenComplete((result, failure) -> {
            if (failure == null) {
                onResult.accept(ByteBuffer.wrap(result));
            } else {
                onFailure.accept(failure);
            }
        });
    }

    @Override
    public long put(byte[] block) throws IOException {
        return client.call(server, PUT, ByteBuffer.wrap(block));
    }

    @Override
    public ByteBuffer get() throws IOException {
        return client.call(server, GET, null);
    }

    @Override
    public long list() throws IOException {
        return Item.digest(client.call(server, LIST, null));
    }
}
