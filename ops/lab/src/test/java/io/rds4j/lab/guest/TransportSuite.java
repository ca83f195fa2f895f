package io.rds4j.lab.guest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.rds4j.AddressInUseException;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.testing.Await;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.transport.TransportProvider.Request;
import io.rds4j.core.wire.Header;
import io.rds4j.ib.transport.IbTransportProvider;
import io.rds4j.ib.transport.SteppedLoops;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The RDMA transport on a real device, with no core above it. One thread polls both ends. */
class TransportSuite {
    private static final String IPV4 = System.getProperty("lab.address");
    private static final String IPV6 = Guest.IPV6;

    private final End near = new End();
    private final End far = new End();
    private SteppedLoops diallerLoops;
    private SteppedLoops listenerLoops;
    private Transport dialler;
    private Transport listener;

    @AfterEach
    void close() {
        if (dialler != null) {
            dialler.close();
            listener.close();
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void framesOfEverySizeArriveExactly(boolean ipv6) throws IOException {
        connect(ipv6 ? IPV6 : IPV4);
        assertThat(far.link.remoteAddress()).isEqualTo(near.link.localAddress());
        for (int length : new int[] {0, 1, 4095, 4096, 4097, 100_000, 1 << 20}) {
            ByteBuffer frame = frame(length);
            send(near, frame.duplicate());
            send(far, frame.duplicate());
            pollUntil(() -> !near.frames.isEmpty() && !far.frames.isEmpty());
            Header.seal(frame, 0);
            assertThat(far.frames.remove(0)).isEqualTo(frame);
            assertThat(near.frames.remove(0)).isEqualTo(frame);
        }
    }

    @Test
    void theSteadyStateAllocatesNothing() throws IOException {
        connect(IPV4);
        far.keep = false;
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        ByteBuffer[] frames = {frame(64), frame(10_000)};
        long allocated = 0;
        for (int round = 0; round < 2; round++) {
            long before = threads.getCurrentThreadAllocatedBytes();
            for (int i = 0; i < 1000; i++) {
                int expected = far.count + 1;
                near.link.write(frames[i % 2].clear());
                // Long enough to arm the queues and so to take events too.
                for (int idle = 0; far.count < expected || idle < 40; idle++) {
                    poll();
                }
            }
            allocated = threads.getCurrentThreadAllocatedBytes() - before;
        }
        assertThat(allocated).as("bytes allocated for 1000 frames").isLessThan(1000);
    }

    @Test
    void aPausedReaderStallsTheWriterAndLosesNothing() throws IOException {
        connect(IPV4);
        far.link.setReading(false);
        ByteBuffer frame = frame(1 << 20);
        for (int i = 0; i < 2000; i++) {
            near.link.write(frame);
            poll();
        }
        assertThat(frame.hasRemaining()).isTrue();
        far.link.setReading(true);
        send(near, frame);
        pollUntil(() -> far.count == 1);
        assertThat(far.frames.get(0).position(Header.BYTES)).isEqualTo(frame.position(Header.BYTES));
    }

    @Test
    void aGracefulCloseDeliversWhatWasWritten() throws IOException {
        connect(IPV4);
        send(near, frame(30_000));
        near.link.close(true);
        pollUntil(() -> far.cause != null);
        assertThat(far.count).isOne();
        assertThat(far.cause).isInstanceOf(EOFException.class);
    }

    @Test
    void aPortWithNoListenerRefuses() throws IOException {
        open(IPV4);
        dialler.connect(InetAddress.getByName(IPV4), 7, 0, near);
        pollUntil(() -> near.cause != null);
        assertThat(near.cause).hasMessageContaining("nothing listens");
    }

    @Test
    void aWaitEndsForAFrameAndForAWakeup() throws Exception {
        connect(IPV4);
        Runnable work = () -> {
            while (far.count == 0) {
                if (!listenerLoops.step()) {
                    listenerLoops.poller().await(Deadlines.FOREVER);
                }
            }
            listenerLoops.poller().wakeup();
            listenerLoops.poller().await(Deadlines.FOREVER);
        };
        for (int i = 0; i < 100; i++) {
            poll();
        }
        CompletableFuture<Void> worker = CompletableFuture.runAsync(work);
        near.link.write(frame(64));
        Await.result(worker);
        listener.close();
        listenerLoops.poller().wakeup();
    }

    @Test
    void closingLeavesNoDescriptorOrLockedMemory() throws IOException {
        connect(IPV4);
        close();
        int descriptors = new File("/proc/self/fd").list().length;
        connect(IPV4);
        close();
        assertThat(new File("/proc/self/fd").list()).hasSize(descriptors);
        assertThat(Files.readString(Path.of("/proc/self/status"))).containsPattern("VmPin:\\s+0 kB");
    }

    @Test
    void openingSaysWhatIsWrong() throws IOException {
        open(IPV4);
        assertThatThrownBy(() -> open(IPV4, listener.nodePort(), null)).isInstanceOf(AddressInUseException.class);
        assertThatThrownBy(() -> open(IPV4, 0, "mlx5_9"))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContainingAll("mlx5_9", "rxe0");
        assertThatThrownBy(() -> open("192.168.77.99", 0, null))
                .isInstanceOf(NoDeviceException.class)
                .hasMessageContaining("no RDMA device has the address 192.168.77.99");
    }

    private static Transport open(String address, int nodePort, String adapter) throws IOException {
        return new IbTransportProvider().open(new Request(InetAddress.getByName(address), nodePort, true, adapter));
    }

    private void open(String address) throws IOException {
        dialler = open(address, 0, null);
        listener = open(address, 0, "rxe0");
        diallerLoops = new SteppedLoops();
        listenerLoops = new SteppedLoops();
        dialler.start(diallerLoops.loops);
        listener.start(listenerLoops.loops);
        listen();
    }

    private void listen() throws RdsException {
        listener.listen(link -> {
            far.link = link;
            return far;
        });
    }

    private void connect(String address) throws IOException {
        open(address);
        near.connected = false;
        far.connected = false;
        near.link = dialler.connect(InetAddress.getByName(address), listener.nodePort(), 0, near);
        pollUntil(() -> near.connected && far.connected);
    }

    private void send(End from, ByteBuffer frame) {
        pollUntil(() -> {
            from.link.write(frame);
            return !frame.hasRemaining();
        });
    }

    private void poll() {
        diallerLoops.step();
        listenerLoops.step();
    }

    private void pollUntil(BooleanSupplier condition) {
        long deadline = System.nanoTime() + Await.TIMEOUT.toNanos();
        while (!condition.getAsBoolean()) {
            if (near.cause != null || far.cause != null || System.nanoTime() - deadline > 0) {
                throw new AssertionError("no progress; the ends closed with " + near.cause + " and " + far.cause);
            }
            poll();
        }
    }

    private static ByteBuffer frame(int length) {
        byte[] payload = new byte[length];
        new Random(length).nextBytes(payload);
        ByteBuffer frame = ByteBuffer.allocateDirect(Header.BYTES + length).put(Header.BYTES, payload);
        Header.write(frame, 0, 1, length, 4000, 4001, 0);
        return frame;
    }

    private static final class End implements LinkHandler {
        final List<ByteBuffer> frames = new ArrayList<>();
        Link link;
        boolean connected;
        boolean keep = true;
        int count;
        IOException cause;

        @Override
        public void onConnected() {
            connected = true;
        }

        @Override
        public void onFrame(ByteBuffer buffer, int at) {
            count++;
            if (keep) {
                int bytes = Header.frameBytes(buffer, at);
                frames.add(ByteBuffer.allocate(bytes).put(0, buffer, at, bytes));
            }
        }

        @Override
        public void onFramesEnd() {}

        @Override
        public void onWritable() {}

        @Override
        public void onClosed(IOException failure) {
            cause = failure;
        }
    }
}
