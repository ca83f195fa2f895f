package io.rds4j.core.testing;

import io.rds4j.NodeAddress;
import io.rds4j.core.wire.Hello;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/**
 * A TCP relay on 127.0.0.1 that breaks its connections on request. It is thread-safe.
 *
 * <p>A node dials only what its sockets send to. So to keep all traffic on the proxy, send to {@link #address} from a
 * node that only dials, or from one that nobody replies to.
 */
public final class TcpProxy implements AutoCloseable {
    /** Which way bytes flow. */
    public enum Direction {
        TO_TARGET(0),
        FROM_TARGET(1);

        private final int index;

        Direction(int index) {
            this.index = index;
        }
    }

    private static final String HOST = "127.0.0.1";
    private static final int BACKLOG = 256;
    private static final int CONNECT_MILLIS = 5_000;
    private static final long NO_CUT = Long.MAX_VALUE;

    private final ServerSocket listener;
    private final Thread acceptor;

    // The proxy's monitor guards these, and each relay's mutable fields.
    private final List<Relay> relays = new ArrayList<>();
    private final Set<Direction> swallowing = EnumSet.noneOf(Direction.class);
    private final long[] forwarded = new long[2];
    private final long[] swallowed = new long[2];
    private long[] nextBudget = {NO_CUT, NO_CUT};
    private long freezeAt = NO_CUT;
    private NodeAddress target;
    private boolean frozen;
    private boolean refusing;
    private int lowestPath;
    private int accepted;
    private int cuts;

    /** Starts relaying from a free port to a node's TCP port. */
    public TcpProxy(NodeAddress target) throws IOException {
        this.target = target;
        listener = new ServerSocket(0, BACKLOG, InetAddress.getAllByName(HOST)[0]);
        acceptor = spawn(this::acceptAll);
    }

    /** Returns the address to use in place of the target's. */
    public NodeAddress address() {
        return new NodeAddress(HOST, listener.getLocalPort());
    }

    /** Sends later connections elsewhere. Open ones stay as they are. */
    public synchronized void retarget(NodeAddress target) {
        this.target = target;
    }

    /** Resets both sides of every open connection, and returns how many there were. */
    public synchronized int reset() {
        List<Relay> open = List.copyOf(relays);
        open.forEach(Relay::abort);
        return open.size();
    }

    /** Resets each open connection once it has passed this many more bytes one way and has others to pass. */
    public synchronized void cutAfter(Direction direction, long bytes) {
        relays.forEach(relay -> relay.budget[direction.index] = bytes);
    }

    /** Does {@link #cutAfter} to the next connection, counting from its first byte. */
    public synchronized void cutNextAfter(Direction direction, long bytes) {
        nextBudget[direction.index] = bytes;
    }

    /** Reads and discards all that flows one way, until {@link #heal}. */
    public synchronized void swallow(Direction direction) {
        swallowing.add(direction);
    }

    /** Acts as a host that has stopped: connections open and stay open, but nothing passes until {@link #heal}. */
    public synchronized void freeze() {
        frozen = true;
    }

    /** Does {@link #freeze} once about this many more bytes have come from the target. */
    public synchronized void freezeAfter(long bytes) {
        freezeAt = forwarded(Direction.FROM_TARGET) + bytes;
    }

    /** Passes nothing more on the connections that are open now, until {@link #heal}. */
    public synchronized void stallOpen() {
        relays.forEach(relay -> relay.stalled = true);
    }

    /** Resets each new connection until {@link #heal}. */
    public synchronized void refuseNew() {
        refusing = true;
    }

    /** Resets each new connection whose hello names a path below this one. */
    public synchronized void refusePathsBelow(int path) {
        lowestPath = path;
    }

    /** Resets every connection, and each new one until {@link #heal}. */
    public synchronized void refuse() {
        refusing = true;
        reset();
    }

    /** Ends freezing, swallowing and refusing. A connection that has lost bytes is reset, as TCP allows no holes. */
    public synchronized void heal() {
        relays.stream().filter(relay -> relay.holed).toList().forEach(Relay::abort);
        relays.forEach(relay -> relay.stalled = false);
        swallowing.clear();
        frozen = false;
        freezeAt = NO_CUT;
        refusing = false;
        notifyAll();
    }

    /** Returns the number of connections accepted so far, refused ones too. */
    public synchronized int accepted() {
        return accepted;
    }

    /** Returns the number of connections open now. */
    public synchronized int connections() {
        return relays.size();
    }

    /** Returns the number of connections that have been cut after their byte count. */
    public synchronized int cuts() {
        return cuts;
    }

    /** Returns the bytes passed on one way, over all connections. */
    public synchronized long forwarded(Direction direction) {
        return forwarded[direction.index];
    }

    /** Returns the bytes discarded one way, over all connections. */
    public synchronized long swallowed(Direction direction) {
        return swallowed[direction.index];
    }

    /** Stops listening and resets every connection. */
    @Override
    public void close() throws IOException {
        refuse();
        listener.close();
        try {
            acceptor.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void acceptAll() {
        try {
            while (true) {
                admit(listener.accept());
            }
        } catch (IOException closed) {
            // The listener was closed, which is how this thread ends.
        }
    }

    private synchronized void admit(Socket client) {
        accepted++;
        if (refusing) {
            resetSocket(client);
            return;
        }
        Relay relay = new Relay(client, nextBudget);
        nextBudget = new long[] {NO_CUT, NO_CUT};
        relays.add(relay);
        spawn(relay::run);
    }

    private static Thread spawn(Runnable work) {
        Thread thread = new Thread(work, "tcp-proxy");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static void resetSocket(Socket socket) {
        try (socket) {
            socket.setSoLinger(true, 0);
        } catch (IOException alreadyClosed) {
            // There is nothing left to reset.
        }
    }

    /** One client's connection and its partner to the target. */
    private final class Relay {
        private final Socket client;
        private final Socket server = new Socket();
        private final long[] budget;
        private boolean holed;
        private boolean stalled;
        private int endedDirections;

        Relay(Socket client, long[] budget) {
            this.client = client;
            this.budget = budget;
        }

        void run() {
            try {
                NodeAddress to;
                int lowest;
                synchronized (TcpProxy.this) {
                    awaitThaw();
                    to = target;
                    lowest = lowestPath;
                }
                byte[] hello = lowest == 0 ? new byte[0] : readHello(lowest);
                server.connect(new InetSocketAddress(to.host(), to.nodePort()), CONNECT_MILLIS);
                server.setTcpNoDelay(true);
                client.setTcpNoDelay(true);
                server.getOutputStream().write(hello);
            } catch (IOException | InterruptedException failed) {
                abort();
                return;
            }
            spawn(() -> pump(Direction.FROM_TARGET, server, client));
            pump(Direction.TO_TARGET, client, server);
        }

        private byte[] readHello(int lowest) throws IOException {
            DataInputStream in = new DataInputStream(client.getInputStream());
            byte[] header = new byte[Frame.HEADER_BYTES];
            in.readFully(header);
            byte[] hello = Arrays.copyOf(header, header.length + new Frame(header).length());
            in.readFully(hello, header.length, hello.length - header.length);
            if (Hello.read(ByteBuffer.wrap(hello), 0).lane().path() < lowest) {
                throw new IOException("the path is refused");
            }
            return hello;
        }

        private void pump(Direction direction, Socket from, Socket to) {
            byte[] bytes = new byte[16 * 1024];
            try {
                int count;
                while ((count = read(from, bytes)) >= 0) {
                    int allowed = allow(direction, count);
                    if (allowed < 0) {
                        continue;
                    }
                    to.getOutputStream().write(bytes, 0, allowed);
                    if (allowed < count) {
                        cut();
                        return;
                    }
                }
                to.shutdownOutput();
                end();
            } catch (IOException | InterruptedException broken) {
                abort();
            }
        }

        /** A frozen proxy holds back the end of a stream, and a reset, as it does bytes. */
        private int read(Socket from, byte[] bytes) throws IOException, InterruptedException {
            try {
                return from.getInputStream().read(bytes);
            } finally {
                awaitThaw();
            }
        }

        /** Returns how many of the bytes may pass, or -1 to swallow them. */
        private int allow(Direction direction, int count) {
            int way = direction.index;
            synchronized (TcpProxy.this) {
                if (swallowing.contains(direction) || !relays.contains(this)) {
                    holed = true;
                    swallowed[way] += count;
                    return -1;
                }
                int allowed = (int) Math.min(count, budget[way]);
                budget[way] -= allowed;
                forwarded[way] += allowed;
                frozen |= forwarded(Direction.FROM_TARGET) >= freezeAt;
                return allowed;
            }
        }

        private void awaitThaw() throws InterruptedException {
            synchronized (TcpProxy.this) {
                while ((frozen || stalled) && relays.contains(this)) {
                    TcpProxy.this.wait();
                }
            }
        }

        private void cut() {
            synchronized (TcpProxy.this) {
                cuts++;
                abort();
            }
        }

        private void end() throws IOException {
            synchronized (TcpProxy.this) {
                if (++endedDirections == 2) {
                    relays.remove(this);
                    client.close();
                    server.close();
                }
            }
        }

        void abort() {
            synchronized (TcpProxy.this) {
                relays.remove(this);
                resetSocket(client);
                resetSocket(server);
                TcpProxy.this.notifyAll();
            }
        }
    }
}
