package io.rds4j.bench.rpc;

import com.google.protobuf.UnsafeByteOperations;
import io.grpc.ManagedChannel;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.rds4j.bench.proto.CallsGrpc;
import io.rds4j.bench.proto.Proto;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** The service on grpc-java's generated stubs, tuned for speed: a wide window, no retries, no deadlines, no copies of ours. */
@SuppressWarnings("NullAway.Init") // connect comes first.
public final class GrpcService implements CallService {
    private static final int WINDOW_BYTES = 16 << 20;
    private static final int MAX_MESSAGE_BYTES = 16 << 20;

    private final String host;
    private final boolean directExecutor;
    private CallsGrpc.CallsBlockingStub blocking;
    private CallsGrpc.CallsStub async;

    /** With {@code directExecutor}, handlers and callbacks run on Netty's event loops. */
    public GrpcService(String host, boolean directExecutor) {
        this.host = host;
        this.directExecutor = directExecutor;
    }

    @Override
    public int serve() throws IOException {
        NettyServerBuilder builder = NettyServerBuilder.forAddress(new InetSocketAddress(host, 0))
                .flowControlWindow(WINDOW_BYTES)
                .maxInboundMessageSize(MAX_MESSAGE_BYTES)
                .addService(new Handlers());
        return (directExecutor ? builder.directExecutor() : builder)
                .build()
                .start()
                .getPort();
    }

    @Override
    public void connect(int port) {
        NettyChannelBuilder builder = NettyChannelBuilder.forAddress(new InetSocketAddress(host, port))
                .usePlaintext()
                .disableRetry()
                .flowControlWindow(WINDOW_BYTES)
                .maxInboundMessageSize(MAX_MESSAGE_BYTES);
        ManagedChannel channel = (directExecutor ? builder.directExecutor() : builder).build();
        blocking = CallsGrpc.newBlockingStub(channel);
        async = CallsGrpc.newStub(channel);
    }

    @Override
    public ByteBuffer echo(byte[] message) {
        return unwrap(blocking.echo(wrap(message)));
    }

    @Override
    public void echoAsync(byte[] message, Consumer<ByteBuffer> onResult, Consumer<Throwable> onFailure) {
        async.echo(wrap(message), new StreamObserver<>() {
            private Proto.Bytes result = Proto.Bytes.getDefaultInstance();

            @Override
            public void onNext(Proto.Bytes value) {
                result = value;
            }

            @Override
            public void onError(Throwable failure) {
                onFailure.accept(failure);
            }

            @Override
            public void onCompleted() {
                onResult.accept(unwrap(result));
            }
        });
    }

    @Override
    public long put(byte[] block) {
        return blocking.put(wrap(block)).getValue();
    }

    @Override
    public ByteBuffer get() {
        return unwrap(blocking.get(Proto.Nothing.getDefaultInstance()));
    }

    @Override
    public long list() {
        return Item.digest(blocking.list(Proto.Nothing.getDefaultInstance()));
    }

    private static Proto.Bytes wrap(byte[] bytes) {
        return Proto.Bytes.newBuilder()
                .setData(UnsafeByteOperations.unsafeWrap(bytes))
                .build();
    }

    private static ByteBuffer unwrap(Proto.Bytes bytes) {
        return bytes.getData().asReadOnlyByteBuffer();
    }

    private static final class Handlers extends CallsGrpc.CallsImplBase {
        private final Proto.Bytes stored = wrap(CallService.block());

        @Override
        public void echo(Proto.Bytes message, StreamObserver<Proto.Bytes> caller) {
            reply(caller, message);
        }

        @Override
        public void put(Proto.Bytes block, StreamObserver<Proto.Digest> caller) {
            reply(
                    caller,
                    Proto.Digest.newBuilder()
                            .setValue(CallService.digest(unwrap(block)))
                            .build());
        }

        @Override
        public void get(Proto.Nothing nothing, StreamObserver<Proto.Bytes> caller) {
            reply(caller, stored);
        }

        @Override
        public void list(Proto.Nothing nothing, StreamObserver<Proto.Items> caller) {
            reply(caller, Item.ALL_IN_PROTOBUF);
        }

        private static <T> void reply(StreamObserver<T> caller, T result) {
            caller.onNext(result);
            caller.onCompleted();
        }
    }
}
