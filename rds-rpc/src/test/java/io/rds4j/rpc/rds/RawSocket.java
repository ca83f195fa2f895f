package io.rds4j.rpc.rds;

import io.rds4j.Datagram;
import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RemoteBuffer;
import io.rds4j.core.testing.Rig;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.contract.Messages;
import io.rds4j.rpc.contract.RawPeer;
import java.nio.ByteBuffer;
import java.time.Duration;

/** A raw peer on an RDS socket. It has no sessions, and skips probes and cancellations. */
final class RawSocket implements RawPeer {
    final RdsSocket socket;
    RdsAddress peer;

    RawSocket(RdsNode node, RdsAddress peer) throws RdsException {
        socket = Rig.bind(node);
        this.peer = peer;
    }

    @Override
    public RdsAddress address() {
        return socket.localAddress();
    }

    @Override
    public void send(ByteBuffer message) throws RdsException {
        socket.send(message, peer);
    }

    @Override
    public ByteBuffer receive() throws RdsException {
        ByteBuffer message = receiveAny();
        Notice notice = Notice.of(message);
        return notice == Notice.PROBE || notice == Notice.CANCELLED ? receive() : message;
    }

    ByteBuffer receiveAny() throws RdsException {
        Datagram datagram = socket.receive();
        peer = datagram.source();
        ByteBuffer message = ByteBuffer.wrap(datagram.bytes());
        if (SessionWire.markOf(message) == SessionWire.HELLO) {
            send(Messages.bytesOf(Messages.words(message.getInt(0), SessionWire.HELLO, 128, 4, 1, 1, 1)));
            return receiveAny();
        }
        return message;
    }

    @Override
    public boolean reaches(Segment segment, boolean read) throws RdsException {
        RemoteBuffer remote = socket.remote(peer, new RdmaCookie(segment.cookie()));
        try {
            if (read) {
                remote.read(segment.regionOffset(), ByteBuffer.allocate(segment.length()));
            } else {
                remote.write(segment.regionOffset(), ByteBuffer.allocate(segment.length()));
            }
            return true;
        } catch (RdmaException refused) {
            return false;
        }
    }

    @Override
    public void close() {
        socket.close(Duration.ZERO);
    }
}
