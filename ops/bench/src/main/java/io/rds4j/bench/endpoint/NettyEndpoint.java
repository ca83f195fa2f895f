package io.rds4j.bench.endpoint;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.buffer.ByteBuf;
import io.netty.channel.AdaptiveRecvByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.flush.FlushConsolidationHandler;
import io.netty.util.ResourceLeakDetector;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * Netty on native epoll, with one event loop and length-prefixed messages. The responder always works inside the loop. The
 * driver does too, flushing after each step, or else it sends from its own thread and has each answer handed to it there.
 */
@SuppressWarnings({"FutureReturnValueIgnored", "ByteBufferBackingArray"
}) // A failed write reaches exceptionCaught. Messages are whole heap buffers.
final class NettyEndpoint implements Endpoint {
    private static final WriteBufferWaterMark WATER_MARKS = new WriteBufferWaterMark(512 << 10, 1 << 20);

    private final Setup setup;
    private final boolean outside;
    private final CallbackBridge bridge;
    private final EventLoopGroup loop;
    private final Channel listener;
    private final CompletableFuture<Channel> connected = new CompletableFuture<>();
    private final Semaphore writable = new Semaphore(0);
    private final Runnable sendSome = this::sendSome;
    private Channel channel;
    private @Nullable ByteBuffer answer;
    private @Nullable Step step;
    private boolean stepWaits;

    NettyEndpoint(Setup setup, boolean inside) {
        ResourceLeakDetector.setLevel(ResourceLeakDetector.Level.DISABLED);
        this.setup = setup;
        outside = !inside && setup.role() == Role.DRIVER;
        bridge = new CallbackBridge(setup.sink());
        loop = new MultiThreadIoEventLoopGroup(1, EpollIoHandler.newFactory());
        channel = listener = new ServerBootstrap()
                .group(loop)
                .channel(EpollServerSocketChannel.class)
                .childHandler(new Initializer())
                .bind(setup.host(), 0)
                .syncUninterruptibly()
                .channel();
    }

    @Override
    public String ports() {
        return Integer.toString(((InetSocketAddress) listener.localAddress()).getPort());
    }

    @Override
    public void connect(String peerPorts) {
        if (setup.role() == Role.DRIVER) {
            new Bootstrap()
                    .group(loop)
                    .channel(EpollSocketChannel.class)
                    .handler(new Initializer())
                    .connect(setup.host(), Integer.parseInt(peerPorts))
                    .syncUninterruptibly();
        }
        connected.join();
    }

    @Override
    public void send(ByteBuffer message) {
        int length = message.remaining();
        ByteBuf frame = channel.alloc()
                .directBuffer(Integer.BYTES + length)
                .writeInt(length)
                .writeBytes(message.array(), message.position(), length);
        if (!outside) {
            channel.write(frame, channel.voidPromise());
            return;
        }
        channel.writeAndFlush(frame, channel.voidPromise());
        while (!channel.isWritable() && channel.isActive()) {
            writable.acquireUninterruptibly();
        }
    }

    @Override
    public void flush() {
        if (!outside) {
            channel.flush();
        }
    }

    @Override
    public void drive(Step steps) throws IOException {
        if (outside) {
            Endpoint.super.drive(steps);
        } else {
            step = steps;
            loop.execute(sendSome);
        }
    }

    private void sendSome() {
        try {
            while (channel.isWritable()) {
                boolean more = Objects.requireNonNull(step).run();
                channel.flush();
                if (!more) {
                    return;
                }
            }
            stepWaits = true;
        } catch (IOException | RuntimeException failure) {
            bridge.fail(failure);
        }
    }

    @Override
    public boolean receive() throws IOException {
        bridge.await();
        return !outside || setup.sink().take(Objects.requireNonNull(answer), this);
    }

    private final class Initializer extends ChannelInitializer<Channel> {
        @Override
        protected void initChannel(Channel made) {
            made.config().setOption(ChannelOption.TCP_NODELAY, true);
            made.config().setRecvByteBufAllocator(new AdaptiveRecvByteBufAllocator(64, 2048, 256 << 10));
            made.config().setWriteBufferWaterMark(WATER_MARKS);
            if (outside) {
                made.pipeline().addLast(new FlushConsolidationHandler(BATCH, true));
            }
            made.pipeline().addLast(new Reader());
            channel = made;
            connected.complete(made);
        }
    }

    private final class Reader extends ByteToMessageDecoder {
        @Override
        protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> unused) {
            while (in.readableBytes() >= Integer.BYTES
                    && in.readableBytes() - Integer.BYTES >= in.getInt(in.readerIndex())) {
                int length = in.readInt();
                ByteBuffer message = setup.sink().emptyBuffer().position(length);
                in.readBytes(message.array(), 0, length);
                if (outside) {
                    answer = message; // A driver has one answer coming at a time.
                    bridge.wake();
                } else {
                    bridge.take(message, NettyEndpoint.this);
                }
            }
        }

        @Override
        public void channelWritabilityChanged(ChannelHandlerContext context) {
            if (outside) {
                writable.release();
            } else if (stepWaits && channel.isWritable()) {
                stepWaits = false;
                loop.execute(sendSome);
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            bridge.fail(cause);
        }
    }
}
