package io.rds4j.bench.loops;

import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.node.SystemPlatform;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.core.transport.stream.StreamLinks;
import io.rds4j.core.transport.tls.Tls;
import io.rds4j.spi.Builders;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A real node that receives on two lanes, each into its own socket. A real sender's bytes are stored first, and fed to the node
 * from memory. Each loop also empties its lanes' sockets between reads, so that nothing but the loops runs while the clock does.
 */
final class FedNode implements AutoCloseable {
    private static final int LANES = 2;
    private static final int LANE_BYTES = 64 << 20;
    private static final int MEMORY_BYTES = 1 << 30;
    private static final Duration TIMEOUT = Duration.ofSeconds(30);

    private final List<StoredStream> streams = new CopyOnWriteArrayList<>();
    private final List<RdsSocket> senders = new ArrayList<>();
    private final List<RdsSocket> receivers = new ArrayList<>();
    private final StreamLinks.Layer encryption;
    private final RdsNode source;
    private final CoreNode node;

    FedNode(int loops, @Nullable SSLContext tls) throws IOException {
        encryption = tls == null ? StreamLinks.Layer.NONE : new Tls(tls);
        source = builder(tls).open();
        node = CoreNode.create(Builders.read(builder(tls).ioThreads(loops)), new SystemPlatform() {
            @Override
            public TransportProvider tcp(StreamLinks unused) {
                return super.tcp(new StreamLinks(MEMORY_BYTES, (socket, dialled) -> {
                    StoredStream stream = new StoredStream(socket, LANE_BYTES / 4 * 5);
                    streams.add(stream);
                    return encryption.cover(stream, dialled);
                }));
            }
        });
        node.start();
        for (int path = 0; path < LANES; path++) {
            RdsSocket sender = source.bind(0);
            RdsSocket receiver = node.bind(0);
            sender.setPath(path);
            sender.setSendLimit(MEMORY_BYTES);
            receiver.setReceiveLimit(MEMORY_BYTES);
            receiver.setReceiveTimeout(TIMEOUT);
            sender.send(ByteBuffer.allocate(0), receiver.localAddress());
            receiver.receive();
            senders.add(sender);
            receivers.add(receiver);
        }
    }

    private static RdsNode.Builder builder(@Nullable SSLContext tls) {
        RdsNode.Builder builder = RdsNode.builder()
                .address("127.0.0.1@0")
                .transport(TransportKind.TCP)
                .memoryLimit(MEMORY_BYTES);
        return tls == null ? builder : builder.tls(tls);
    }

    /** Feeds one batch of datagrams, checks that all arrived in order, and returns the stream's megabytes a second. */
    double feed(int datagramBytes) throws IOException, InterruptedException {
        int count = LANE_BYTES / datagramBytes;
        ByteBuffer datagram = ByteBuffer.allocate(datagramBytes);
        streams.forEach(StoredStream::store);
        for (int lane = 0; lane < LANES; lane++) {
            for (int i = 0; i < count; i++) {
                senders.get(lane)
                        .send(datagram.clear().putInt(0, i), receivers.get(lane).localAddress());
            }
        }
        awaitStored((long) LANES * count * datagramBytes);
        List<Reader> readers = new ArrayList<>();
        for (RdsSocket socket : receivers) {
            readers.add(new Reader(socket, datagramBytes));
        }
        double rate = replay(readers);
        streams.forEach(StoredStream::pass);
        for (int lane = 0; lane < LANES; lane++) {
            if (senders.get(lane).drain(TIMEOUT).pending() > 0
                    || readers.get(lane).takeAll() != count) {
                throw new IOException("not every datagram arrived");
            }
        }
        return rate;
    }

    /** Waits until the payloads are stored and nothing more comes. The pause also lets every thread stop spinning. */
    private void awaitStored(long payloadBytes) throws IOException, InterruptedException {
        long deadline = System.nanoTime() + TIMEOUT.toNanos();
        for (long before = -1; System.nanoTime() - deadline < 0; Thread.sleep(10)) {
            long stored = streams.stream().mapToLong(StoredStream::storedBytes).sum();
            if (stored == before && stored >= payloadBytes) {
                return;
            }
            before = stored;
        }
        throw new IOException("the sender's bytes did not arrive");
    }

    /** Returns the rate until the first lane ends. After that, one of two loops would have nothing to do. */
    private double replay(List<Reader> readers) throws IOException, InterruptedException {
        CountDownLatch done = new CountDownLatch(streams.size());
        AtomicLong start = new AtomicLong();
        CompletableFuture<Double> rate = new CompletableFuture<>();
        for (int lane = 0; lane < LANES; lane++) {
            streams.get(lane).replay(readers.get(lane)::takeAll, () -> {
                long bytes =
                        streams.stream().mapToLong(StoredStream::replayedBytes).sum();
                rate.complete(bytes * 1e3 / (System.nanoTime() - start.get()));
                done.countDown();
            });
        }
        start.set(System.nanoTime());
        streams.forEach(StoredStream::schedule);
        if (!done.await(TIMEOUT.toSeconds(), TimeUnit.SECONDS)) {
            throw new IOException("the node did not read what it was fed");
        }
        return rate.join();
    }

    @Override
    public void close() {
        source.close();
        node.close();
        if (encryption instanceof Tls tls) {
            tls.close();
        }
    }

    /** Takes one socket's datagrams, and checks their lengths and their order. */
    private final class Reader {
        private final RdsSocket socket;
        private final int datagramBytes;
        private int taken;
        private boolean begun;

        Reader(RdsSocket socket, int datagramBytes) throws IOException {
            this.socket = socket;
            this.datagramBytes = datagramBytes;
            socket.onReady(RdsSelector.Interest.READ, () -> {}); // From now on, an empty poll leaves the links alone.
        }

        /** Returns how many it has taken in all. */
        int takeAll() throws IOException {
            if (!begun) {
                begun = true;
                streams.forEach(
                        StoredStream
                                ::schedule); // This loop may have taken the core of the thread that wakes the other.
            }
            int[] next = {taken}; // Made on this thread, so that the two loops write no common cache line.
            taken += socket.poll(
                    datagram -> {
                        if (datagram.getInt(0) != next[0]++ || datagram.length() != datagramBytes) {
                            throw new IOException("a datagram did not arrive as it was sent");
                        }
                    },
                    Integer.MAX_VALUE);
            return taken;
        }
    }
}
