package io.rds4j.rpc.xdr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class XdrPropertyTest {
    private int refused;

    @Test
    void anyValueComesBackAndDamageGivesOnlyAnXdrException() {
        for (int seed = 0; seed < 600; seed++) {
            SplittableRandom random = new SplittableRandom(seed);
            check(RandomType.of(random, seed % 4), random, "seed " + seed);
        }
        assertThat(refused).isGreaterThan(100);
    }

    private <T> void check(RandomType<T> type, SplittableRandom random, String seed) {
        XdrCodec<T> codec = type.codec();
        T value = type.values().get();
        byte[] bytes = codec.toBytes(value);

        assertEquals(value, codec.fromBytes(bytes), seed);
        assertTrue(bytes.length % 4 == 0 && bytes.length <= codec.size().whole(), seed);
        byte[] cut = Arrays.copyOf(bytes, random.nextInt(bytes.length));
        assertThrows(XdrException.class, () -> codec.fromBytes(cut), seed);

        ByteBuffer.wrap(bytes).putInt(4 * random.nextInt(Math.min(8, bytes.length / 4)), random.nextInt(-8, 8));
        try {
            assertEquals(bytes.length, codec.toBytes(codec.fromBytes(bytes)).length, seed);
        } catch (XdrException e) {
            refused++;
        }
    }
}
