package io.rds4j.rpc.tcp;

import static io.rds4j.rpc.tcp.StallDetector.CHECKS_PER_STALL;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.chunk.TransportHeader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import org.junit.jupiter.api.Test;

class StallDetectorTest {
    private static final int BACKLOG_BYTES = 1 << 20;

    private final StallDetector stalls = new StallDetector();

    private void waitInLine(int checks) {
        for (int i = 0; i < checks; i++) {
            assertThat(stalls.check(0, false, true)).isFalse();
        }
    }

    private int checksUntilStalled(long movedBytes) {
        int checks = 1;
        while (!stalls.check(movedBytes, true, false) && checks < 10 * CHECKS_PER_STALL) {
            checks++;
        }
        return checks;
    }

    @Test
    void aShortWaitForMemoryCountsTowardsTheStall() {
        waitInLine(5);
        assertThat(checksUntilStalled(BACKLOG_BYTES)).isEqualTo(CHECKS_PER_STALL - 5);
    }

    @Test
    void aPeerThatStoppedDuringALongWaitIsFoundAtOnce() {
        waitInLine(3 * CHECKS_PER_STALL);
        assertThat(checksUntilStalled(BACKLOG_BYTES)).isEqualTo(3);
    }

    @Test
    void aPeerThatSendsOnAfterALongWaitHasTheWholeLimitAgain() {
        waitInLine(3 * CHECKS_PER_STALL);
        for (int i = 1; i <= 3; i++) {
            assertThat(stalls.check((long) i * BACKLOG_BYTES, true, false)).isFalse();
        }
        assertThat(checksUntilStalled(3L * BACKLOG_BYTES)).isEqualTo(CHECKS_PER_STALL);
    }

    @Test
    void aReaderMakesProgressThoughItsSocketIsNeverSelected() throws IOException {
        SelectorLoop loop = new SelectorLoop("test");
        RecordStream.Owner owner = new RecordStream.Owner() {
            @Override
            public void onRecord(ByteBuffer record) {}

            @Override
            public void onOversized(int xid, int length) {}

            @Override
            public void onClosed(String reason) {}
        };
        try (ServerSocketChannel listener =
                        ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                Socket reader = new Socket()) {
            reader.connect(listener.getLocalAddress());
            RecordStream stream = new RecordStream(loop, listener.accept(), null, null, 1024, owner);
            stream.write(ByteBuffer.allocate(TransportHeader.MIN_BYTES + (32 << 20)), written -> {});
            long first = stream.pollMovedBytes();
            assertThat(first).isPositive();

            reader.getInputStream().skipNBytes(first);

            assertThat(stream.pollMovedBytes()).isGreaterThan(first);
        } finally {
            loop.start(() -> {});
            loop.close();
        }
    }
}
