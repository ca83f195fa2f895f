package io.rds4j.lab.peer;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Datagram;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.util.Arrays;
import java.util.Random;

/** A node that sends datagrams over RDMA to an echo service, and checks each answer. */
public final class Exchange {
    private Exchange() {}

    /** Takes {@code ADAPTER ADDRESS DESTINATION COUNT SIZE,...}. The sizes are used in turn. */
    public static void main(String[] arguments) throws IOException {
        RdsAddress to = RdsAddress.parse(arguments[2]);
        int count = Integer.parseInt(arguments[3]);
        int[] sizes = Arrays.stream(arguments[4].split(","))
                .mapToInt(Integer::parseInt)
                .toArray();
        try (RdsNode node = RdsNode.builder()
                .transport(TransportKind.IB)
                .adapter(arguments[0])
                .address(arguments[1])
                .open()) {
            RdsSocket socket = node.bind(4000);
            socket.setReceiveTimeout(Await.TIMEOUT);
            Random random = new Random(1);
            for (int i = 0; i < count; i++) {
                byte[] payload = new byte[sizes[i % sizes.length]];
                random.nextBytes(payload);
                socket.send(payload, to);
                Datagram echo = socket.receive();
                assertThat(echo.source()).isEqualTo(to);
                assertThat(Arrays.mismatch(echo.bytes(), payload))
                        .as("where echo %d differs", i)
                        .isEqualTo(-1);
            }
        }
        System.out.println(count + " echoes exact");
    }
}
