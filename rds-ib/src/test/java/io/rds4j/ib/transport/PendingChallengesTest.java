package io.rds4j.ib.transport;

import static io.rds4j.ib.transport.TransportFixture.LOCAL;
import static io.rds4j.ib.transport.TransportFixture.REMOTE;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.transport.handshake.PendingChallenges;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PendingChallengesTest {
    private final PendingChallenges challenges = new PendingChallenges();

    @Test
    void oneServesOnceAndOnlyItsAddress() {
        challenges.add(REMOTE, numbered(1), 0);
        assertThat(challenges.take(LOCAL, numbered(1), 0)).isFalse();
        assertThat(challenges.take(REMOTE, numbered(2), 0)).isFalse();
        assertThat(challenges.take(REMOTE, numbered(1), 0)).isTrue();
        assertThat(challenges.take(REMOTE, numbered(1), 0)).isFalse();
    }

    @Test
    void oneExpiresEvenWhereTheClockWraps() {
        long start = Long.MAX_VALUE - 5;
        challenges.add(REMOTE, numbered(1), start);
        challenges.add(REMOTE, numbered(2), start + 1);
        assertThat(challenges.take(REMOTE, numbered(1), start + PendingChallenges.LIFETIME_NANOS))
                .isFalse();
        assertThat(challenges.take(REMOTE, numbered(2), start + PendingChallenges.LIFETIME_NANOS))
                .isTrue();
    }

    @Test
    void aFloodDisplacesOnlyItself() {
        int flood = 2 * PendingChallenges.MAX_ENTRIES;
        challenges.add(LOCAL, numbered(0), 0);
        IntStream.range(0, flood).forEach(i -> challenges.add(REMOTE, numbered(i), 0));

        assertThat(challenges.take(LOCAL, numbered(0), 0)).isTrue();
        assertThat(IntStream.range(0, flood).filter(i -> challenges.take(REMOTE, numbered(i), 0)))
                .hasSize(PendingChallenges.MAX_ENTRIES - 1)
                .endsWith(flood - 1);
    }

    private static byte[] numbered(int number) {
        return ByteBuffer.allocate(16).putInt(number).array();
    }
}
