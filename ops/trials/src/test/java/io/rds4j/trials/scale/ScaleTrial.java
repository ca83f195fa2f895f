package io.rds4j.trials.scale;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.TransportKind;
import io.rds4j.trials.Footprint;
import org.junit.jupiter.api.Test;

/** The hub's JVM has no more than 256 MiB, so to finish is to fit. */
class ScaleTrial {
    @Test
    void aThousandPeersOrTenThousandSocketsFitWithNoMoreThreadsThanOne() throws Exception {
        Footprint one = new Load(TransportKind.TCP, 1, 1).measure();
        Footprint peers = new Load(TransportKind.TCP, 1000, 1).measure();
        Footprint sockets = new Load(TransportKind.TCP, 1, 10_000).measure();

        assertThat((peers.total() - one.total()) / 999).isLessThan(ScaleCommand.MOST_BYTES_A_PEER);
        assertThat(peers.threads()).isEqualTo(one.threads()).isEqualTo(sockets.threads());
    }
}
