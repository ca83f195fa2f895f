package io.rds4j.cli.selftest.steps;

import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** The first datagram each way: the version of the test, and a line about the sender's machine. */
public final class Introduction {
    private static final String PROGRAM = "rds4j device test ";

    /** The number changes with any change to what the steps send. */
    private static final String PREFIX = PROGRAM + "1: ";

    private Introduction() {}

    /** Sends a hello to the listening side, and returns the description in its reply. */
    public static String dial(Session session, NodeAddress peer, String ownLine) throws IOException {
        RdsAddress destination = peer.port(Session.FOLLOWER_PORT);
        CompletableFuture<Delivery> receipt =
                session.socket.sendWithReceipt(StandardCharsets.UTF_8.encode(PREFIX + ownLine), destination);
        Deadline deadline = Deadline.after(session.stallTimeout);
        while (!deadline.hasPassed()) {
            Optional<Datagram> reply =
                    session.poll().filter(datagram -> datagram.source().equals(session.socket.sourceOf(destination)));
            if (reply.isPresent()) {
                session.pairWith(reply.get().source());
                return read(reply.get());
            }
            if (receipt.getNow(Delivery.DELIVERED) == Delivery.NO_SUCH_PORT) {
                throw new NoPeer("the node at " + peer + " is not 'rds devices --test --listen'");
            }
        }
        if (receipt.getNow(Delivery.UNKNOWN) == Delivery.DELIVERED
                && session.lastLinkFailure().isEmpty()) {
            throw new NoPeer("the node at " + peer + " does not answer; it may be in a test with another");
        }
        throw absent(session, "no answer from " + peer + " over RDMA in " + session.stallTimeout.toSeconds() + " s");
    }

    /** Waits for a hello, replies, and returns the peer's description. */
    public static String await(Session session, Deadline deadline, String ownLine) throws IOException {
        long seconds = deadline.left().toSeconds();
        while (!deadline.hasPassed()) {
            Optional<Datagram> hello = session.poll()
                    .filter(datagram -> datagram.source().port() == Session.LEADER_PORT)
                    .filter(datagram -> datagram.text().startsWith(PROGRAM));
            if (hello.isPresent()) {
                session.pairWith(hello.get().source());
                session.send(StandardCharsets.UTF_8.encode(PREFIX + ownLine));
                return read(hello.get());
            }
        }
        throw absent(
                session,
                "no peer came to " + session.node.address() + " in " + seconds + " s"
                        + refusals(session, Counter.FORBIDDEN_LINKS, "by the allow-list")
                        + refusals(session, Counter.SECRET_FAILURES, "over the cluster secret"));
    }

    private static String refusals(Session session, Counter counter, String why) {
        long links = session.node.statistics().get(counter);
        return links == 0 ? "" : "; links refused " + why + ": " + Terminal.number(links);
    }

    /** Repeated reconnects indicate a faulty device. Otherwise the peer is simply absent. */
    private static IOException absent(Session session, String what) {
        String problem = what + session.lastLinkFailure();
        return session.node.statistics().get(Counter.RECONNECTS) > 0 ? new StepFailure(problem) : new NoPeer(problem);
    }

    private static String read(Datagram hello) throws IOException {
        String text = hello.text();
        if (text.startsWith(PREFIX)) {
            return Terminal.shorten(text.substring(PREFIX.length()), 200);
        }
        throw text.startsWith(PROGRAM)
                ? new NoPeer("the peer has another version of the test; use one rds4j on both sides")
                : new StepFailure("wrong data in the peer's hello: " + Terminal.quote(text));
    }

    /** No peer is available. */
    public static final class NoPeer extends IOException {
        private static final long serialVersionUID = 1L;

        NoPeer(String message) {
            super(message);
        }
    }
}
