package io.rds4j.cli.info;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import javax.management.ObjectName;

/** A program to look at. It sets up what its argument names, says that it is ready, and ends with its input. */
public final class Subject {
    /** Leaves the exit nothing to report. */
    private static AutoCloseable tidyUp = () -> {};

    private Subject() {}

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "nodes" -> openNodes();
            case "hung" -> Hung.register();
            default -> {}
        }
        System.err.println("ready");
        System.in.readAllBytes();
        tidyUp.close();
    }

    /** Leaves 1,001 datagrams unread at one node, and one unsent at the other. */
    private static void openNodes() throws Exception {
        open("gone").close(); // Before JMX starts, so it must never appear.
        RdsSocket sender = open("alpha").bind(5000);
        RdsSocket receiver = open("b\u00e9ta \"2\"").bind(4000);
        for (int i = 0; i < 1001; i++) {
            sender.send(new byte[5], receiver.localAddress());
        }
        sender.drain(Duration.ofMinutes(1));
        RdsNode unstarted = builder("alpha").build();
        unstarted.bind(6000).send(new byte[9], receiver.localAddress());
        tidyUp = () -> {
            unstarted.close(Duration.ZERO);
            for (int i = 0; i < 1001; i++) {
                receiver.receive();
            }
        };
    }

    private static RdsNode open(String name) throws Exception {
        RdsNode node = builder(name).build();
        node.start();
        return node;
    }

    private static RdsNode.Builder builder(String name) {
        return RdsNode.builder()
                .address("127.0.0.1@0")
                .transport(TransportKind.TCP)
                .name(name);
    }

    public interface HungMXBean {
        String getName() throws InterruptedException;
    }

    /** Stands for a node that never answers. */
    private static final class Hung implements HungMXBean {
        static void register() throws Exception {
            ManagementFactory.getPlatformMBeanServer()
                    .registerMBean(new Hung(), new ObjectName("io.rds4j:type=Node,name=\"hung\",id=1"));
        }

        @Override
        public String getName() throws InterruptedException {
            new CountDownLatch(1).await();
            return "hung";
        }
    }
}
