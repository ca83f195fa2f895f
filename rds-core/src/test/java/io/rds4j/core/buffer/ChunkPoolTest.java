package io.rds4j.core.buffer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ChunkPoolTest {
    @Test
    void eachSizeGetsTheSmallestChunkThatHoldsIt() {
        for (int index = 0; index < ChunkPool.ALL_SIZES; index++) {
            int smallest = index == 0 ? 0 : ChunkPool.capacity(index - 1) + 1;
            assertThat(ChunkPool.sizeIndex(smallest)).isEqualTo(index);
            assertThat(ChunkPool.sizeIndex(ChunkPool.capacity(index))).isEqualTo(index);
        }
        assertThat(ChunkPool.capacity(ChunkPool.ALL_SIZES - 1)).isEqualTo(1 << 30);
    }

    @Test
    void burstsOfLargeChunksReuseAllOfThem() {
        List<Chunk> first = burst();
        assertThat(burst()).containsExactlyInAnyOrderElementsOf(first);
    }

    @Test
    void aCollectionFreesSpareChunksAndTheyAreNoLongerCounted() throws Exception {
        ChunkPool.releaseDirect(ChunkPool.tryTakeDirect(16 << 20, 0));
        Await.until("no spare chunk is counted", () -> {
            System.gc();
            return SpareChunks.DIRECT.bytes(ChunkPool.ALL_SIZES) == 0;
        });
    }

    private static List<Chunk> burst() {
        List<Chunk> chunks = Stream.generate(() -> ChunkPool.tryTakeDirect(16 << 20, 0))
                .limit(5)
                .toList();
        chunks.forEach(ChunkPool::releaseDirect);
        return chunks;
    }
}
