package io.rds4j.core.kernel;

import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.FrameStream;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * Plays Linux RDS over TCP on plain sockets, one step at a time. Whatever it reads is checked against the rules that a
 * real kernel relies on.
 */
final class MockKernel implements AutoCloseable {
    static final int TCP_PORT = 16_385;
    static final int PORT = 4001;

    private final String host;
    private final String peerHost;
    private final ServerSocket listener;
    private FrameStream stream;
    private long sequence;
    private long lastOnStream;
    private boolean newNumbersBegan;
    private Frame peersMap;

    MockKernel(String host, String peerHost) throws IOException {
        this.host = host;
        this.peerHost = peerHost;
        listener = FrameStream.listen(host, TCP_PORT);
    }

    RdsAddress address(int port) {
        return NodeAddress.parse(host).port(port);
    }

    FrameStream stream() {
        return stream;
    }

    /** Connects and says nothing yet. */
    FrameStream dial() throws IOException {
        return FrameStream.dial(host, peerHost, TCP_PORT);
    }

    /** Accepts and says nothing yet. */
    FrameStream accept() throws IOException {
        FrameStream accepted = FrameStream.accept(listener);
        assertThat(accepted.remoteHost()).isEqualTo(peerHost);
        return accepted;
    }

    /** Makes a stream the path, and sends the map that a kernel begins with. */
    void adopt(FrameStream next, int... congestedPorts) throws IOException {
        stream = next;
        lastOnStream = 0;
        newNumbersBegan = false;
        peersMap = null;
        stream.write(Frame.map(congestedPorts));
    }

    /** Numbers a message. */
    Frame message(int source, int destination, String text) {
        return Frame.of(++sequence, source, destination, 0, text.getBytes(StandardCharsets.UTF_8));
    }

    void send(int source, int destination, String text) throws IOException {
        stream.write(message(source, destination, text));
    }

    void pong(Frame ping) throws IOException {
        send(0, ping.source(), "");
    }

    /** Reads up to the next frame that matches, and answers no ping on the way. */
    Frame next(Predicate<Frame> wanted) throws IOException {
        Frame frame = read();
        while (!wanted.test(frame)) {
            frame = read();
        }
        return frame;
    }

    Frame nextData() throws IOException {
        return next(MockKernel::isData);
    }

    Frame nextPing() throws IOException {
        return next(MockKernel::isPing);
    }

    /** Reads this many datagrams, and answers each ping up to the one that follows the last. */
    List<Frame> acknowledge(int datagrams) throws IOException {
        List<Frame> data = new ArrayList<>();
        while (data.size() < datagrams) {
            Frame frame = next(read -> isData(read) || isPing(read));
            if (isPing(frame)) {
                pong(frame);
            } else {
                data.add(frame);
            }
        }
        pong(nextPing());
        return data;
    }

    /** Returns the latest map on this stream, and waits for one if none has come. */
    Frame peersMap() throws IOException {
        return peersMap != null ? peersMap : next(Frame::isMap);
    }

    static boolean isData(Frame frame) {
        return frame.source() != 0 && frame.destination() != 0;
    }

    static boolean isPing(Frame frame) {
        return frame.source() > 1 && frame.destination() == 0;
    }

    private Frame read() throws IOException {
        Frame frame = stream.read();
        if (frame.isMap()) {
            peersMap = frame;
        }
        if (frame.flags() == Frame.UNSEQUENCED) {
            return frame;
        }
        // An ack-only frame, or a map with a stray flag, would move a kernel's next number back and let duplicates in.
        // A ping or a probe reply may repeat the last number, which moves nothing.
        assertThat(frame.sequence())
                .as("the number of %s", frame)
                .isPositive()
                .isGreaterThanOrEqualTo(lastOnStream + (isData(frame) ? 1 : 0));
        assertThat(frame.source() + frame.destination())
                .as("the ports of %s", frame)
                .isPositive();
        assertThat(frame.flags() & Frame.UNSEQUENCED).isZero();
        boolean resent = (frame.flags() & Frame.RETRANSMITTED) != 0;
        assertThat(resent && newNumbersBegan)
                .as("%s is resent after a new number", frame)
                .isFalse();
        newNumbersBegan |= !resent;
        lastOnStream = frame.sequence();
        return frame;
    }

    @Override
    public void close() throws IOException {
        listener.close();
        if (stream != null) {
            stream.close();
        }
    }
}
