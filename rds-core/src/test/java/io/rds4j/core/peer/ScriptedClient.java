package io.rds4j.core.peer;

import static io.rds4j.core.peer.ScriptedLink.frame;

import io.rds4j.core.identity.Names;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.UUID;

/** A peer that only dials a {@link VirtualNode}, played by the test. */
record ScriptedClient(VirtualNode node, String name, UUID incarnation) {
    static ScriptedClient named(VirtualNode node, String name) {
        return new ScriptedClient(node, name, new UUID(7, 7));
    }

    static ScriptedClient anonymous(VirtualNode node, String suffix) {
        UUID incarnation = new UUID(7, 7);
        return new ScriptedClient(node, Names.anonymous(incarnation) + suffix, incarnation);
    }

    /** Returns a port at its synthetic address. */
    String port() {
        return Names.synthetic(name).port(4000).toString();
    }

    boolean isKnown() {
        return node.endpoint.peers.named(name) != null;
    }

    ScriptedLink sayHello(LaneId lane) throws IOException {
        ScriptedLink link = node.accept("127.0.0.9");
        link.receive(new Frame(ScriptedDialer.hello(name, incarnation, lane, null)));
        return link;
    }

    ScriptedLink join() throws IOException {
        return confirm(sayHello(LaneId.FIRST));
    }

    static ScriptedLink confirm(ScriptedLink link) throws IOException {
        Hello answer = Hello.read(ByteBuffer.wrap(link.take().get(0).bytes()), 0);
        link.receive(new Frame(ScriptedDialer.confirmation(answer, 1)), frame(out -> Control.putAck(out, 0)));
        return link;
    }

    static void sayGoodbye(ScriptedLink link) throws IOException {
        link.receive(frame(out -> Control.putSignal(out, Control.GOODBYE)));
    }

    static void hangUp(ScriptedLink link) {
        link.breakWith(new IOException("closed"));
    }
}
