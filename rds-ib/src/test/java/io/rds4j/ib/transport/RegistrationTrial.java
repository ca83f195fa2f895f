package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Too long for "verify", so {@code ops/trials/run check} runs it. */
class RegistrationTrial extends TransportFixture {
    @Test
    void aMillionSendsToAHundredPeersRegisterNothingMore() throws IOException {
        List<Peer> peers = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            peers.add(connect());
        }
        int atFirst = verbs.regions;
        ByteBuffer hundred = Frames.join(Collections.nCopies(100, Frames.frame(1, 64)));
        int sent = 0;

        for (int round = 0; round < 100; round++) {
            for (Peer peer : peers) {
                peer.core().link.write(hundred.clear());
                sent += peer.wire().transmit(100).size();
            }
            settle();
        }

        assertThat(sent).isEqualTo(1_000_000);
        assertThat(verbs.regions).isEqualTo(atFirst).isLessThan(10);
    }
}
