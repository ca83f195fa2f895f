package io.rds4j.core.peer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.SendStatus;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.core.wire.ProtocolViolation;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** After the first map on a link, our nodes tell each other only which ports have changed. */
class CongestionChangesTest {
    private final VirtualNode node = new VirtualNode(Duration.ofMinutes(10));
    private final ScriptedLink link = new ScriptedLink();

    @Test
    void aLinkStartsWithAMapAndThenGetsOnlyTheChanges() throws Exception {
        node.congestion().set(9, true);
        assertThat(connect(Hello.CONGESTION_CHANGES)).singleElement().matches(map -> map.congests(9));

        node.congestion().set(9, false);
        node.congestion().set(65_535, true);

        assertThat(congestionFrames())
                .singleElement()
                .extracting(Frame::bytes)
                .isEqualTo(changes(18, 131_071).bytes());
    }

    @Test
    void aPeerWithoutTheFeatureGetsTheWholeMap() throws Exception {
        connect(Hello.BUNDLES);

        node.congestion().set(9, true);

        assertThat(congestionFrames()).singleElement().matches(map -> map.isMap() && map.congests(9));
    }

    @Test
    void aLinkThatIsFarBehindGetsTheWholeMap() throws Exception {
        connect(Hello.CONGESTION_CHANGES);

        for (int port = 1; port <= 257; port++) {
            node.congestion().set(port, true);
        }

        assertThat(congestionFrames())
                .singleElement()
                .matches(map -> map.isMap() && map.congests(1) && map.congests(257));
    }

    @Test
    void aPeersChangesApplyOnTopOfItsMap() throws Exception {
        connect(Hello.CONGESTION_CHANGES);
        link.receive(Frame.map(4000, 4001));

        link.receive(changes(2 * 4000, 2 * 4002 + 1, 2 * 4002 + 1));

        assertThat(node.send("peer:4000")).isEqualTo(SendStatus.QUEUED);
        assertThat(node.send("peer:4001")).isEqualTo(SendStatus.CONGESTED);
        assertThat(node.send("peer:4002")).isEqualTo(SendStatus.CONGESTED);
    }

    @Test
    void aCountAboveWhatTheFrameHoldsEndsTheLink() throws Exception {
        connect(Hello.CONGESTION_CHANGES);
        Frame cut = ScriptedLink.frame(out ->
                Control.put(out, Control.CONGESTION, 2).putLong(Long.MAX_VALUE).putLong(3));

        assertThatThrownBy(() -> link.receive(cut)).isInstanceOf(ProtocolViolation.class);
    }

    private List<Frame> connect(long features) throws Exception {
        node.names.put("peer", List.of(InetAddress.getLoopbackAddress()));
        node.nextLink = link;
        node.manager.start();
        node.send("peer:1");
        node.pass(Duration.ofMillis(1));
        link.handler.onConnected();
        Hello hello = new Hello(new UUID(2, 2), 7, 0, LaneId.FIRST, Hello.ACCEPTED, "127.0.0.1", null, features);
        link.receive(ScriptedLink.frame(hello::put));
        return congestionFrames();
    }

    private List<Frame> congestionFrames() {
        node.pass(Duration.ofMillis(1));
        return link.take().stream()
                .filter(frame ->
                        frame.isMap() || Control.matches(ByteBuffer.wrap(frame.bytes()), 0, Control.CONGESTION))
                .toList();
    }

    private static Frame changes(long... fields) {
        return ScriptedLink.frame(out -> {
            Control.put(out, Control.CONGESTION, 1 + fields.length).putLong(fields.length);
            Arrays.stream(fields).forEach(out::putLong);
        });
    }
}
