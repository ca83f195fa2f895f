package io.rds4j.cli.stress;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Datagram;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.OptionsTest;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.FrameStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.time.Duration;

/** The base of tests that play the peer of one of our sides. */
abstract class ScriptedPeer extends Sides {
    Running ours;
    Socket control;
    RdsNode node;
    RdsSocket socket;
    RdsAddress target;
    Pair pair;
    Messages messages;

    void connectToPassive() throws Exception {
        ours = passive(passiveHost);
        useControl(new Socket(passiveHost, PORT));
    }

    /** Takes the block in one read, as the real tool does. */
    Options acceptActive(String flags) throws Exception {
        try (ServerSocket listener = FrameStream.listen(passiveHost, PORT)) {
            ours = active(activeHost, passiveHost, flags);
            useControl(listener.accept());
        }
        byte[] block = new byte[Options.SHORT_BYTES];
        assertThat(control.getInputStream().read(block)).isEqualTo(block.length);
        Options options = options(flags);
        assertThat(block).isEqualTo(options.encode());
        return options;
    }

    void playActive(String flags) throws Exception {
        connectToPassive();
        Options options = options(flags);
        control.getOutputStream().write(options.encode());
        openNode(activeHost, passiveHost, true, options);
        control.getOutputStream().write(97);
        assertThat(control.getInputStream().read()).isZero();
    }

    void playPassive(String flags) throws Exception {
        openNode(passiveHost, activeHost, false, acceptActive(flags));
        assertThat(control.getInputStream().read()).isZero();
        control.getOutputStream().write(0);
    }

    Options options(String flags) throws IOException {
        return OptionsTest.options("-p " + PORT + " " + flags)
                .with(Field.ACTIVE_ADDRESS, number(activeHost))
                .with(Field.PASSIVE_ADDRESS, number(passiveHost));
    }

    void useControl(Socket next) throws IOException {
        control = next;
        toClose.add(next);
        next.setSoTimeout((int) Await.TIMEOUT.toMillis());
    }

    void openNode(String host, String peerHost, boolean active, Options options) throws IOException {
        RdsNode opened = settings.apply(RdsNode.builder().address(host).linger(Duration.ZERO))
                .open();
        toClose.add(opened);
        node = opened;
        socket = node.bind(PORT + 1);
        socket.setReceiveTimeout(Await.TIMEOUT);
        target = NodeAddress.parse(peerHost).port(PORT + 1);
        pair = new Pair(new StressSide(options, active, number(host), number(peerHost), 1), 0, 0);
        messages = new Messages(options);
    }

    void sendRequest() throws IOException {
        pair.writeRequest(messages.request, Transfer.NONE);
        socket.send(messages.request, target);
        pair.onRequestSent(Transfer.NONE, 0);
    }

    /** Checks the next message, and returns whether it is a request. */
    boolean receive() throws IOException {
        Datagram datagram = socket.receive();
        long cookie = datagram.cookie().map(given -> given.value()).orElse(0L);
        return pair.accept(ByteBuffer.wrap(datagram.bytes()), datagram.bytes().length, cookie);
    }

    static int number(String host) throws IOException {
        return ByteBuffer.wrap(InetAddress.getAllByName(host)[0].getAddress()).getInt();
    }
}
