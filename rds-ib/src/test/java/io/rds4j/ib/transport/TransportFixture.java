package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.core.transport.TransportProvider;
import io.rds4j.ib.adapter.AdapterRegistry;
import io.rds4j.ib.adapter.FakeProvider;
import io.rds4j.ib.transport.handshake.PrivateData;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** A listening transport on the fake device. Every test ends by showing that closing it leaks nothing. */
public abstract class TransportFixture {
    static final InetAddress LOCAL = address("10.0.0.1");
    static final InetAddress REMOTE = address("10.0.0.2");
    static final int IDLE_BLOCKS = 3;

    final FakeVerbs verbs = new FakeVerbs();
    final List<Recorder> accepted = new ArrayList<>();
    final FakeProvider provider = new FakeProvider("fake", "fake0");
    private AdapterRegistry.Registration registration;
    final SteppedLoops loops = new SteppedLoops();
    IbTransport transport;

    static InetAddress address(String literal) {
        try {
            return InetAddress.getByName(literal);
        } catch (UnknownHostException malformed) {
            throw new UncheckedIOException(malformed);
        }
    }

    @BeforeEach
    final void openTransport() throws IOException {
        registration = AdapterRegistry.standard().register("fake", provider);
        transport = open(verbs, NodeAddress.DEFAULT_NODE_PORT, true);
        loops.start(transport);
        transport.listen(link -> {
            Recorder recorder = new Recorder();
            recorder.link = link;
            accepted.add(recorder);
            return recorder;
        });
    }

    @AfterEach
    final void closeTransport() {
        try {
            transport.close();
        } finally {
            registration.close();
        }
        assertThat(verbs.abandoned).as("objects left open").isEmpty();
        assertThat(provider.open).as("devices left open").isEmpty();
    }

    final IbTransport open(FakeVerbs context, int nodePort, boolean listen) throws IOException {
        provider.contexts = () -> context;
        return IbTransportProvider.openTransport(new TransportProvider.Request(LOCAL, nodePort, listen, "fake"));
    }

    /** Steps the loops until they would block. */
    final void settle() {
        for (int round = 0; round < 10_000; round++) {
            if (!loops.step() && verbs.events.isEmpty() && verbs.completionEvents.isEmpty()) {
                return;
            }
        }
        throw new AssertionError("the transport never blocks");
    }

    final Peer dial() throws IOException {
        Recorder core = new Recorder();
        core.link = transport.connect(REMOTE, NodeAddress.DEFAULT_NODE_PORT, 0, core);
        settle();
        return new Peer(core, verbs.dialled.get(verbs.dialled.size() - 1));
    }

    final Peer connect() throws IOException {
        Peer peer = dial();
        peer.wire.raise(handler -> handler.onEstablished(PrivateData.request(REMOTE, LOCAL, 0)));
        settle();
        assertThat(peer.core.calls).containsExactly("connected");
        peer.core.calls.clear();
        return peer;
    }

    /** The two sides of one link. */
    record Peer(Recorder core, FakeEndpoint wire) {}
}
