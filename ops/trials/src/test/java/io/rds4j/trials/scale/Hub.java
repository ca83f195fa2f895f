package io.rds4j.trials.scale;

import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.TransportKind;
import io.rds4j.trials.Child;
import io.rds4j.trials.Footprint;
import io.rds4j.trials.Nodes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Duration;

/** The node that is measured. One thread echoes on all its sockets. */
final class Hub {
    static final int FIRST_PORT = 1000;

    private Hub() {}

    public static void main(String[] arguments) throws Exception {
        RdsNode node = Nodes.over(TransportKind.valueOf(arguments[0])).open();
        RdsSelector selector = node.openSelector();
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
            selector.register(node.bind(FIRST_PORT + i), RdsSelector.Interest.READ);
        }
        new Thread(() -> echo(selector)).start();
        Child.serve(words -> switch (words[0]) {
            case "measure" -> Footprint.ofThisJvm();
            case "peers" ->
                node.peers().stream()
                        .filter(peer -> peer.transport().isPresent())
                        .count();
            default -> node.address();
        });
    }

    private static void echo(RdsSelector selector) {
        ByteBuffer buffer = ByteBuffer.allocate(4096);
        try {
            while (true) {
                selector.select(Duration.ofDays(1), (socket, ready) -> {
                    RdsAddress source = socket.tryReceive(buffer.clear());
                    if (source != null) {
                        socket.send(buffer.flip(), source);
                    }
                });
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
