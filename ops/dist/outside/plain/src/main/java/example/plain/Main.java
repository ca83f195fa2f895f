package example.plain;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;

/** A datagram, with rds-core alone. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        try (RdsNode north = RdsNode.open("127.0.0.1@0");
                RdsNode south = RdsNode.open("127.0.0.1@0")) {
            RdsSocket server = south.bind(4000);
            north.bind(0).send("hello".getBytes(UTF_8), server.localAddress());
            System.out.println(server.receive().text());
        }
    }
}
