package io.rds4j.cli.stress.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.trials.fuzz.FuzzTarget;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** The options block of {@code rds stress}. One that is taken can be written and read again. */
public final class OptionsTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) throws IOException {
        Options options;
        try {
            options = Options.read(new ByteArrayInputStream(input));
        } catch (StressException refused) {
            return;
        }
        assertThat(options.transferBytes())
                .isEqualTo(options.unsigned(Field.RDMA_BYTES) * options.unsigned(Field.RDMA_BUFFERS));
        assertThat(options.slots()).isPositive();
        byte[] block = options.encode();
        assertThat(Options.read(new ByteArrayInputStream(block)).encode()).isEqualTo(block);
    }

    @Override
    public List<byte[]> seeds() throws StressException {
        Options plain = Options.of(Map.of(Field.ACTIVE_ADDRESS, 0x7F00_0001L));
        return List.of(
                plain.encode(),
                plain.with(Field.TYPE_OF_SERVICE, 8)
                        .with(Field.RDMA_BYTES, 4096)
                        .encode());
    }
}
