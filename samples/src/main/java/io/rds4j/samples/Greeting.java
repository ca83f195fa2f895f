package io.rds4j.samples;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import java.io.IOException;

/** The README's first example: one node greets another. */
public final class Greeting {
    private Greeting() {}

    public static void main(String[] args) throws IOException {
        try (RdsNode alpha = RdsNode.open("127.0.0.1@0");
                RdsNode beta = RdsNode.open("127.0.0.1@0")) {
            RdsSocket server = beta.bind(4000);
            RdsSocket client = alpha.bind(0);
            client.send("hello".getBytes(UTF_8), server.localAddress());
            System.out.println(server.receive().text());
        }
    }
}
