package io.rds4j.core.testing;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.UUID;

/** Plays the dialling side of the handshake by hand, with any name and incarnation. */
public record ScriptedDialer(FrameStream stream, Hello answer) {
    /** Dials from a loopback address, says hello, and reads the answer. */
    public static ScriptedDialer hello(Rig rig, String from, RdsNode node, String name, UUID incarnation, LaneId lane)
            throws IOException {
        FrameStream stream = dial(rig, from, node);
        stream.write(hello(name, incarnation, lane, null));
        return new ScriptedDialer(
                stream, Hello.read(ByteBuffer.wrap(stream.read().bytes()), 0));
    }

    /** Becomes a peer under a name of its own. */
    public static FrameStream join(Rig rig, RdsNode node, String name) throws IOException {
        return hello(rig, "127.0.0.9", node, name, UUID.randomUUID(), LaneId.FIRST)
                .confirm(1);
    }

    public static FrameStream dial(Rig rig, String from, RdsNode node) throws IOException {
        int port = node.address().nodePort();
        return rig.own(FrameStream.dial(from, node.address().host(), port < 0 ? 16_385 : port));
    }

    public static byte[] hello(String name, UUID incarnation, LaneId lane, NodeAddress advertised) {
        ByteBuffer bytes = ByteBuffer.allocate(Hello.MAX_WRITTEN_BYTES);
        new Hello(incarnation, 0, 0, lane, Hello.ACCEPTED, name, advertised).put(bytes);
        return Arrays.copyOf(bytes.array(), bytes.position());
    }

    public FrameStream confirm(long key) throws IOException {
        stream.write(confirmation(answer, key));
        return stream;
    }

    public static byte[] confirmation(Hello answer, long key) {
        ByteBuffer bytes = ByteBuffer.allocate(Control.frameBytes(2));
        Control.put(bytes, Control.CONFIRM, 2).putLong(key).putLong(answer.epoch());
        return bytes.array();
    }
}
