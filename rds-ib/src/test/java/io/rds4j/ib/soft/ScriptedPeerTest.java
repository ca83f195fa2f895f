package io.rds4j.ib.soft;

import io.rds4j.ib.verbs.Side;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A soft device, and a peer that each test drives by hand. */
abstract class ScriptedPeerTest {
    final Fabric fabric = new Fabric(1);
    Side side;
    ScriptedPeer peer;

    @BeforeEach
    void open() throws IOException {
        side = fabric.open(1);
        peer = new ScriptedPeer(fabric, 2, side);
    }

    void connect() throws IOException {
        peer.connect(request -> {});
    }

    @AfterEach
    void close() {
        fabric.close();
    }
}
