package io.rds4j.cli.stress;

import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.cli.console.Terminal;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.StressException;
import io.rds4j.cli.stress.wire.StressHeader;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.StandardProtocolFamily;
import java.nio.ByteBuffer;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One side of one run of {@code rds-stress}. Addresses are IPv4 literals. Only {@link #stop} is for other threads. */
public final class Stress {
    /** Makes the node of a side. */
    @FunctionalInterface
    public interface Nodes {
        /** Returns a node that is not yet started. */
        RdsNode build(NodeAddress address) throws IOException;
    }

    private final Nodes nodes;
    private final Timing timing;
    private final ReportOptions reporting;
    private final Console console;
    private final CountDownLatch stopped = new CountDownLatch(1);

    /** Closing this ends the current wait. */
    private volatile Closeable waitingOn = () -> {};

    private boolean running;

    /** Makes a side that has not begun. */
    public Stress(Nodes nodes, Timing timing, ReportOptions reporting, Console console) {
        this.nodes = nodes;
        this.timing = timing;
        this.reporting = reporting;
        this.console = console;
    }

    /** Ends the run in order, or the wait for one. */
    public void stop() {
        stopped.countDown();
        try {
            waitingOn.close();
        } catch (IOException failure) {
            console.note("cannot stop at once: " + failure.getMessage());
        }
    }

    /** Runs the active side. With no local address it takes that of the control stream. */
    public void active(Options chosen, @Nullable NodeAddress local, NodeAddress passive) throws IOException {
        if (chosen.needsOldHeader()) {
            console.note("warning: a size below 63 suits only rds4j, and rds-tools of 2011 and before");
        }
        try (Socket socket = connect(chosen, local, passive);
                ControlStream control = new ControlStream(socket.getChannel())) {
            int address = number(socket.getLocalAddress());
            int peerAddress = number(socket.getInetAddress());
            Options options = chosen.with(Field.ACTIVE_ADDRESS, Integer.toUnsignedLong(address))
                    .with(Field.PASSIVE_ADDRESS, Integer.toUnsignedLong(peerAddress));
            control.sendOptions(options);
            int nodePort = local == null ? NodeAddress.DEFAULT_NODE_PORT : local.nodePort();
            // A kernel needs us on the default node port. Any other peer may be using that port itself, and learns ours
            // from our first message.
            if (nodePort == NodeAddress.DEFAULT_NODE_PORT
                    && (address == peerAddress || passive.nodePort() != NodeAddress.DEFAULT_NODE_PORT)) {
                nodePort = 0;
            }
            run(
                    new StressSide(options, true, address, peerAddress, processId()),
                    control,
                    nodePort,
                    passive.nodePort());
        } catch (IOException failure) {
            throwUnlessStopped(failure);
        }
    }

    /** Serves one run as the passive side. With no local address it listens on loopback, and port 0 picks a free one. */
    public void passive(@Nullable NodeAddress local, int port) throws IOException {
        try (Socket socket = accept(local, port);
                ControlStream control = new ControlStream(socket.getChannel())) {
            Options options = control.readOptions(timing.control());
            if (options.has(Field.REAL_TIME)) {
                console.note("the active side asks for real-time priority (-R), which a JVM cannot take");
            }
            List<String> declined = options.jsonFollows ? control.answerJson(timing.control()) : List.of();
            if (!declined.isEmpty()) {
                console.note(
                        "the active side asks for " + Terminal.printable(Terminal.quote(String.join(", ", declined)))
                                + ", which this side runs without");
            }
            int address = number(socket.getLocalAddress());
            run(
                    new StressSide(options, false, address, options.get(Field.ACTIVE_ADDRESS), processId()),
                    control,
                    local == null ? NodeAddress.DEFAULT_NODE_PORT : local.nodePort(),
                    NodeAddress.DEFAULT_NODE_PORT);
        } catch (IOException failure) {
            throwUnlessStopped(failure);
        }
    }

    /** The node closes before the stream does, so that a peer never mistakes our failure for a clean end. */
    private void run(StressSide side, ControlStream control, int nodePort, int peerNodePort) throws IOException {
        RdsNode node = nodes.build(new NodeAddress(StressHeader.dotted(side.address()), nodePort));
        try (RdsSelector selector = node.openSelector()) {
            StressReport report = new StressReport(side.options(), reporting, console, () -> node.statistics()::get);
            Peer peer = new Peer(node, side, peerNodePort);
            Run run = new Run(side, timing, control, node, selector, peer, report, this::isStopped);
            node.start();
            report.printParameters();
            long goNanos;
            if (side.active()) {
                control.sendGo();
                control.awaitGo(timing.silence());
                goNanos = System.nanoTime();
            } else {
                control.awaitGo(timing.silence());
                goNanos = System.nanoTime();
                control.sendGo();
            }
            waitingOn = selector::wakeup;
            running = true;
            console.note("negotiated options, tasks will start in " + Timing.describe(timing.pause()));
            try {
                run.run(goNanos);
            } finally {
                run.discardInput();
            }
        } finally {
            node.close(Duration.ZERO); // Nobody needs the last messages, so do not wait or warn.
        }
    }

    private Socket connect(Options options, @Nullable NodeAddress local, NodeAddress passive) throws IOException {
        InetSocketAddress target = new InetSocketAddress(passive.host(), options.get(Field.BASE_PORT));
        for (long retries = options.unsigned(Field.CONNECT_RETRIES); ; retries--) {
            Socket socket =
                    waitOn(SocketChannel.open(StandardProtocolFamily.INET).socket());
            try {
                if (local != null) {
                    socket.bind(new InetSocketAddress(local.host(), 0));
                }
            } catch (IOException failure) {
                socket.close();
                throw new StressException("cannot use the address given by -r: " + failure.getMessage(), failure);
            }
            try {
                socket.connect(target, (int) timing.control().toMillis());
                return socket;
            } catch (IOException failure) {
                socket.close();
                String problem = "cannot connect to " + text(target) + ": " + failure.getMessage();
                if (retries == 0 || isStopped()) {
                    throw new StressException(problem, failure);
                }
                console.note(problem + "; retrying");
                pause();
            }
        }
    }

    private Socket accept(@Nullable NodeAddress local, int port) throws IOException {
        InetSocketAddress address = new InetSocketAddress(local == null ? "127.0.0.1" : local.host(), port);
        try (ServerSocket listener =
                waitOn(ServerSocketChannel.open(StandardProtocolFamily.INET).socket())) {
            try {
                listener.setReuseAddress(true);
                listener.bind(address);
            } catch (IOException failure) {
                throw new StressException("cannot listen on " + text(address) + ": " + failure.getMessage(), failure);
            }
            console.note("listening on " + text((InetSocketAddress) listener.getLocalSocketAddress()));
            console.note("ready");
            return waitOn(listener.accept());
        }
    }

    private void pause() throws StressException {
        try {
            var unused = stopped.await(timing.second().toNanos(), TimeUnit.NANOSECONDS);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new StressException("interrupted while connecting", interrupted);
        }
    }

    /** Publishes the resource before checking for a stop, so that either this method or a concurrent stop closes it. */
    private <T extends Closeable> T waitOn(T next) throws IOException {
        waitingOn = next;
        if (isStopped()) {
            next.close();
        }
        return next;
    }

    /** Before traffic starts, a stop closes a socket. The exception that this causes is ignored. */
    private void throwUnlessStopped(IOException failure) throws IOException {
        if (running || !isStopped()) {
            throw failure;
        }
    }

    private boolean isStopped() {
        return stopped.getCount() == 0;
    }

    private static int number(InetAddress address) {
        return ByteBuffer.wrap(address.getAddress()).getInt();
    }

    private static String text(InetSocketAddress address) {
        return address.getAddress().getHostAddress() + ":" + address.getPort();
    }

    private static int processId() {
        return (int) ProcessHandle.current().pid();
    }
}
