package io.rds4j.samples.blocks;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.trials.fuzz.FuzzTarget;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** The block store's datagrams. */
public final class BlockTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) {
        try {
            BlockMessage message = BlockMessage.parse(ByteBuffer.wrap(input));
            assertThat(message.size()).isNotNegative();
            assertThat(message.toBytes().remaining()).isLessThanOrEqualTo(BlockMessage.MAX_BYTES);
        } catch (IOException refused) {
            assertThat(refused).hasMessageContaining("no message");
        }
    }

    @Override
    public List<byte[]> seeds() {
        return List.of(
                FuzzTarget.written(out -> out.put(new BlockMessage(BlockMessage.Kind.PUT, 5, 6, "name").toBytes())));
    }
}
