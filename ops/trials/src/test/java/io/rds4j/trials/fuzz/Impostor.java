package io.rds4j.trials.fuzz;

import io.rds4j.NodeAddress;
import io.rds4j.RdsException;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.core.wire.ProtocolViolation;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.UUID;

/** The far end of a node's links. It completes the handshake if asked to, and otherwise writes whatever it is given. */
final class Impostor {
    static final String HOST = "impostor";

    private final Transport transport;
    private Link link;
    private long incarnation = 1;

    boolean handshakes;
    long features = Hello.FEATURES;

    /** The highest sequence that the node has sent. */
    long heard;

    /** Set if the node wrote something that is no frame. */
    ProtocolViolation violation;

    Impostor(Stage stage) throws RdsException {
        transport = stage.openBare(HOST);
        transport.listen(accepted -> {
            link = accepted;
            return new Ear(false, LaneId.FIRST, accepted);
        });
    }

    void dial(InetAddress node, LaneId lane, boolean restarted) throws IOException {
        incarnation += restarted ? 1 : 0;
        Ear ear = new Ear(true, lane, null);
        link = ear.own = transport.connect(node, NodeAddress.DEFAULT_NODE_PORT, 0, ear);
    }

    void write(byte[] bytes) {
        if (link != null) {
            link.write(ByteBuffer.wrap(bytes));
        }
    }

    void hangUp(boolean gracefully) {
        if (link != null) {
            link.close(gracefully);
            link = null;
        }
    }

    private final class Ear implements LinkHandler {
        private final boolean dialled;
        private final LaneId lane;
        private Link own;

        Ear(boolean dialled, LaneId lane, Link own) {
            this.dialled = dialled;
            this.lane = lane;
            this.own = own;
        }

        @Override
        public void onConnected() {
            if (handshakes && dialled) {
                own.write(hello(0, lane));
            }
        }

        @Override
        public void onFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
            heard = Math.max(heard, Header.sequence(buffer, at));
            if (handshakes && Hello.matches(buffer, at)) {
                Hello theirs = Hello.read(buffer, at);
                own.write(dialled ? ByteBuffer.wrap(ScriptedDialer.confirmation(theirs, 1)) : hello(1, theirs.lane()));
            }
        }

        private ByteBuffer hello(long epoch, LaneId on) {
            Hello hello = new Hello(
                    new UUID(0, incarnation), epoch, 0, on, Hello.ACCEPTED, HOST, NodeAddress.parse(HOST), features);
            ByteBuffer out = ByteBuffer.allocate(Hello.MAX_WRITTEN_BYTES);
            hello.put(out);
            return out.flip();
        }

        @Override
        public void onFramesEnd() {}

        @Override
        public void onWritable() {}

        @Override
        public void onClosed(IOException cause) {
            if (cause instanceof ProtocolViolation malformed) {
                violation = malformed;
            }
            own.close(false);
        }
    }
}
