package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import io.rds4j.lab.peer.NodePartner;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One end of numbered streams, in a process of its own: {@code kernel-partner.py} or {@link NodePartner}. Each order is a
 * line, and its answer a number. A port talks to the same port of the peer. Datagram N is the little-endian 32-bit words
 * from N on, cut to the next of a list of sizes.
 *
 * <pre>
 * node tcp|ib LOCAL PEER   where later ports are; ours opens a new node, which for ib could fall back to TCP
 * open PORT TOS            binds
 * pump PORT SIZES COUNT    starts to send
 * halt PORT                stops, and answers how many were sent; ours first has a receipt for each
 * sink PORT SIZES          starts to receive and check
 * ping PORT                pings, and waits for the pong
 * sent, taken, congested PORT
 * reset, disconnects, tcp-peers   ours alone
 * </pre>
 */
final class Partner {
    private static final AtomicInteger CONTROL_PORTS = new AtomicInteger(9000);

    final Command process;
    private final Socket control;
    private final BufferedReader answers;

    private Partner(Lab lab, Command process, String machine, int port) throws Exception {
        this.process = process.awaitOutput("ready");
        control = lab.own(new Socket(machine, port));
        control.setSoTimeout((int) Command.TIMEOUT.toMillis());
        answers = new BufferedReader(new InputStreamReader(control.getInputStream(), StandardCharsets.UTF_8));
    }

    static Partner kernel(Lab lab, String machine) throws Exception {
        int port = CONTROL_PORTS.incrementAndGet();
        String script =
                "exec /usr/bin/python3 " + Lab.quote(Lab.ROOT.resolve("ops/lab/kernel-partner.py")) + " " + port;
        return new Partner(lab, lab.start(machine, script), machine, port);
    }

    static Partner ours(Lab lab, String machine) throws Exception {
        int port = CONTROL_PORTS.incrementAndGet();
        return new Partner(lab, lab.java(machine, NodePartner.class, Lab.adapter(machine) + " " + port), machine, port);
    }

    long ask(Object... words) throws IOException {
        String order = Stream.of(words).map(String::valueOf).collect(Collectors.joining(" "));
        control.getOutputStream().write((order + "\n").getBytes(StandardCharsets.UTF_8));
        String answer = answers.readLine();
        assertThat(answer).as("the answer to %s", order).matches("[0-9]+");
        return Long.parseLong(answer);
    }

    /** Returns once an answer has reached a number. It asks seldom, since a guest has one slow core. */
    void awaitAtLeast(long least, Object... words) throws Exception {
        Await.until(Arrays.toString(words) + " reaches " + least, () -> {
            if (ask(words) >= least) {
                return true;
            }
            Thread.sleep(50);
            return false;
        });
    }
}
