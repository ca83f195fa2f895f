package example.metered;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.metrics.RdsMetrics;

/** A datagram that Micrometer counts. */
public final class Main {
    private Main() {}

    public static void main(String[] args) throws Exception {
        MeterRegistry registry = new SimpleMeterRegistry();
        try (RdsNode north = RdsNode.open("127.0.0.1@0");
                RdsNode south = RdsNode.open("127.0.0.1@0");
                RdsMetrics metrics = new RdsMetrics(north)) {
            RdsSocket server = south.bind(4000);
            north.bind(0).send(new byte[1], server.localAddress());
            server.receive();
            metrics.bindTo(registry);
            double sent = registry.get("rds4j.datagrams.sent").functionCounter().count();
            System.out.println("sent " + sent);
        }
    }
}
