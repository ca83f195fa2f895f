package io.rds4j.rpc.rdma;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.contract.RawPeer;
import io.rds4j.rpc.contract.SoftPort;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A raw peer on a soft device of its own. As a server it uses its latest connection. */
final class RawChannel implements RawPeer, VerbsConnection.Owner {
    final DeviceLoop loop = new DeviceLoop("soft", SoftPort.ANY, "raw-peer");
    final BlockingQueue<ByteBuffer> received = new LinkedBlockingQueue<>();
    final AtomicInteger closings = new AtomicInteger();

    /** What the other end said in the connection manager's exchange. */
    final CompletableFuture<byte[]> privateData = new CompletableFuture<>();

    private VerbsConnection channel;
    private int port;

    private RawChannel() throws IOException {}

    static RawChannel dial(RdsAddress server) throws Exception {
        RawChannel raw = new RawChannel();
        raw.channel = new VerbsConnection(raw.loop, raw);
        raw.channel.dial(InetAddress.getByName(server.node().host()), server.port(), DeviceLoop.udpPort(server.node()));
        raw.loop.start(() -> {});
        Await.result(raw.privateData);
        return raw;
    }

    static RawChannel listen(byte[] answer) throws IOException {
        RawChannel raw = new RawChannel();
        CmService.Listener listener = raw.loop.context().connectionManager().bind(0);
        raw.port = listener.port();
        listener.listen((request, theirs) -> raw.accept(answering(request, answer), theirs));
        raw.loop.start(() -> {});
        return raw;
    }

    private static CmEndpoint answering(CmEndpoint request, byte[] answer) {
        return (CmEndpoint) Proxy.newProxyInstance(
                CmEndpoint.class.getClassLoader(), new Class<?>[] {CmEndpoint.class}, (proxy, method, arguments) -> {
                    if (method.getName().equals("accept")) {
                        arguments[0] = answer;
                    }
                    return method.invoke(request, arguments);
                });
    }

    private void accept(CmEndpoint request, byte[] theirs) {
        privateData.complete(theirs);
        channel = new VerbsConnection(loop, this);
        try {
            channel.accept(request);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    @Override
    public void onEstablished(byte[] theirs) {
        privateData.complete(theirs);
    }

    @Override
    public void onMessage(ByteBuffer message, int slot) {
        channel.repost(slot);
        received.add(message);
    }

    @Override
    public void onClosed(String reason) {
        closings.incrementAndGet();
    }

    @Override
    public RdsAddress address() {
        return loop.address(port);
    }

    @Override
    public void send(ByteBuffer message) {
        loop.lock.run(() -> channel.send(message, -1));
    }

    @Override
    public ByteBuffer receive() throws InterruptedException {
        ByteBuffer message = received.poll(Await.TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        assertThat(message).as("a message").isNotNull();
        return message;
    }

    @Override
    public boolean reaches(Segment segment, boolean read) throws Exception {
        List<Transfer> transfers = List.of(new Transfer(segment, ByteBuffer.allocate(segment.length())));
        CompletableFuture<Boolean> outcome = new CompletableFuture<>();
        loop.lock.run(() -> {
            assertThat(channel.isWorking()).as("the connection works").isTrue();
            channel.transfer(transfers, read, outcome::complete);
        });
        return Await.result(outcome);
    }

    void disconnect() {
        loop.lock.run(() -> channel.close("the test says so"));
    }

    @Override
    public void close() {
        loop.close();
    }
}
