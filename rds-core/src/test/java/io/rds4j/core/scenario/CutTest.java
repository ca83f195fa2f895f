package io.rds4j.core.scenario;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.dialOnly;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy.Direction;
import io.rds4j.core.testing.Traffic;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The link is cut at every byte offset, both ways. */
class CutTest {
    /** Enough for a hello, its confirmation and the header of the map. */
    private static final int HANDSHAKE_BYTES = 272;

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @EnumSource
    void firstContactSurvivesACutAtEveryByte(Direction direction) throws Exception {
        Proxied pair = new Proxied(rig);
        pair.exchange();
        long bytes = pair.proxy.forwarded(direction);

        for (int offset : offsets(bytes, 0)) {
            RdsNode node = rig.open(dialOnly());
            RdsSocket socket = bind(node);
            int cuts = pair.proxy.cuts();
            pair.proxy.cutNextAfter(direction, offset);
            for (int number = 0; pair.proxy.cuts() == cuts; number++) {
                pair.exchange(socket, number);
            }
            pair.exchange(socket, -1);
            assertThat(node.statistics().get(Counter.PEER_RESTARTS))
                    .as("restarts seen after a cut at byte %d", offset)
                    .isZero();
            node.close(Duration.ZERO);
        }
        pair.assertClean();
    }

    @ParameterizedTest
    @EnumSource
    void aReconnectSurvivesACutAtEveryByte(Direction direction) throws Exception {
        Proxied pair = new Proxied(rig);
        pair.exchange();
        long bytes = pair.proxy.forwarded(direction);

        for (int offset : offsets(bytes, 5 * Frame.HEADER_BYTES)) {
            int cuts = pair.proxy.cuts();
            pair.proxy.cutNextAfter(direction, offset);
            pair.proxy.reset();
            exchangeThroughCut(pair, cuts);
        }
        pair.assertClean();
    }

    @ParameterizedTest
    @EnumSource
    void headersPayloadsAndAcksSurviveACutAtEveryByte(Direction direction) throws Exception {
        Proxied pair = new Proxied(rig);
        pair.exchange();

        // Far enough for a datagram, an ack of its own, and the header of the next datagram.
        for (int offset = 0; offset < 4 * Frame.HEADER_BYTES; offset++) {
            int cuts = pair.proxy.cuts();
            pair.proxy.cutAfter(direction, offset);
            exchangeThroughCut(pair, cuts);
        }
        pair.assertClean();
    }

    @Test
    void theLargestDatagramIsNeverSeenInPart() throws Exception {
        Proxied pair = new Proxied(rig);
        int size = RdsSocket.MAX_DATAGRAM_BYTES;
        for (int offset : new int[] {4_096, 65_536, size / 2, Frame.HEADER_BYTES + size - 1}) {
            pair.exchange();
            byte[] payload = Traffic.random(size, offset);
            pair.proxy.cutAfter(Direction.TO_TARGET, offset);
            pair.client.send(payload, pair.to);
            assertThat(Arrays.mismatch(pair.server.receive().bytes(), payload)).isEqualTo(-1);
        }
        pair.exchange();
        assertThat(pair.proxy.cuts()).isEqualTo(4);
        pair.assertClean();
    }

    /** Returns each offset up to the congestion map's body, a few inside that, and the last {@code tail}. */
    private static int[] offsets(long bytes, int tail) {
        return IntStream.range(0, (int) bytes)
                .filter(offset -> offset < HANDSHAKE_BYTES || offset % 512 == 0 || offset >= bytes - tail)
                .toArray();
    }

    private static void exchangeThroughCut(Proxied pair, int earlierCuts) throws RdsException {
        while (pair.proxy.cuts() == earlierCuts) {
            pair.exchange();
        }
        pair.exchange();
    }
}
