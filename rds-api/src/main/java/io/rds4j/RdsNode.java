package io.rds4j;

import io.rds4j.spi.AddressRange;
import io.rds4j.spi.Builders;
import io.rds4j.spi.NodeProvider;
import io.rds4j.spi.NodeSettings;
import io.rds4j.spi.Secret;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * One RDS stack: its local addresses, its sockets, and the connections that they share. A JVM may have many. All
 * methods are thread-safe. The node's threads are daemons, and their number does not depend on peers or sockets.
 *
 * <p>If the JVM exits normally or on SIGTERM while the node is open, the node stays open under the application's shutdown
 * hooks. After them its pending datagrams get the {@linkplain Builder#linger linger}, and what {@link #close()} would
 * log goes to standard error. If a hook opens the JVM's only node, each send waits up to the linger for its outcome.
 *
 * <pre>{@code
 * try (RdsNode node = RdsNode.open("10.0.0.1")) {
 *     RdsSocket socket = node.bind(4000);
 *     socket.send(bytes, RdsAddress.parse("10.0.0.2:4000"));
 *     Datagram reply = socket.receive();
 * }
 * }</pre>
 */
public interface RdsNode extends AutoCloseable {
    /**
     * Opens and starts a node on {@code host[@nodePort]}, with default settings.
     *
     * @see Builder#build
     */
    static RdsNode open(String address) throws RdsException {
        return builder().address(address).open();
    }

    /** Returns a builder with default settings. */
    static Builder builder() {
        return new Builder();
    }

    /** Begins to accept and dial peers. Until then sends to other nodes are queued. Calling it again does nothing. */
    void start() throws RdsException;

    /** Returns the first of {@link #addresses}. */
    default NodeAddress address() {
        return addresses().get(0);
    }

    /** Returns each local address as advertised, with its real node port, in the builder's order. */
    List<NodeAddress> addresses();

    /** Returns the name by which peers know this node. */
    String name();

    /**
     * Binds a port on the first local address.
     *
     * @see #bind(RdsAddress)
     */
    default RdsSocket bind(int port) throws RdsException {
        return bind(address().port(port));
    }

    /**
     * Binds a port on one of the node's addresses. Port 0 picks a free one.
     *
     * @throws AddressInUseException if the port is taken, or none is free
     * @throws AddressNotAvailableException if the address is not this node's
     * @throws InvalidAddressException for port 1, which the protocol reserves
     * @throws RdsClosedException if the node is closed
     */
    RdsSocket bind(RdsAddress address) throws RdsException;

    /** Opens a selector for this node's sockets. */
    RdsSelector openSelector() throws RdsException;

    /**
     * Adds a listener. It hears events in order and one at a time, on an event thread of the node, which moves no
     * datagrams. It may block: other listeners, callbacks and futures then move to other threads, of which there may be
     * 1,024, and so may run at the same time as it does.
     */
    void addPeerListener(Consumer<PeerEvent> listener);

    /** Removes a listener, if it was added. */
    void removePeerListener(Consumer<PeerEvent> listener);

    /** Returns every peer that the node knows or is dialling. */
    List<PeerStatus> peers();

    /** Returns a snapshot of the counters. It works after close too. */
    RdsStatistics statistics();

    /**
     * Begins to measure each link's {@linkplain PeerStatus#roundTripTime round trip} and the {@linkplain
     * RdsStatistics#workQueueLag work queue's lag}, and does not wait for the results. It costs one small frame each way
     * on each link. It does nothing within a second of the last time that it did, or after close.
     */
    void probe();

    /**
     * Breaks every working link, as a network fault would. They come back by themselves, and between rds4j nodes
     * nothing is lost. It is for drills and tests.
     *
     * @return the number of links broken
     */
    int resetConnections();

    /**
     * Replaces the keys and the trust that {@link Builder#tls} gave. Every link is made again with them, which loses
     * no datagram; RDMA operations in flight end as dropped. A peer that they do not trust, or that does not trust them, goes down.
     *
     * @throws IllegalArgumentException if the context is not initialized or lacks TLS 1.3; nothing changes then
     * @throws IllegalStateException if the node was built without TLS
     */
    void rotateTls(SSLContext context);

    /**
     * Replaces the cluster secrets with one. Links whose peers proved another are made again, which loses no datagram;
     * their RDMA operations in flight end as dropped. A peer that cannot prove this one goes down.
     *
     * @throws IllegalArgumentException if it does not have 16 to 1,024 bytes; nothing changes then
     * @throws IllegalStateException if the node was built without a {@linkplain Builder#clusterSecret(byte[]) secret}
     */
    void rotateClusterSecret(byte[] secret);

    /**
     * As {@link #rotateClusterSecret(byte[])}, and accepts a second secret too. To change a running cluster's secret, give
     * every node (old, new), then every node (new, old), and then every node the new one alone.
     */
    void rotateClusterSecret(byte[] secret, byte[] alsoAccepted);

    /**
     * Closes every socket as {@link RdsSocket#close(Duration)} does, within one shared linger. Then it sends its last
     * acknowledgements, waits up to a second for peers to confirm them, and stops its threads.
     *
     * @return the sum of what the open sockets' closes would return; 0 if the node was already closed
     */
    long close(Duration linger);

    /** Closes with the {@linkplain Builder#linger configured linger}, and logs a warning if the count is not 0. */
    @Override
    void close();

    /** Collects a node's settings. Not thread-safe. Setters throw {@link IllegalArgumentException} for bad values. */
    final class Builder {
        private static final long MIN_MEMORY = 8L << 20;
        private static final long MAX_MEMORY = 16L << 30;

        private static final Duration MIN_SILENCE = Duration.ofMillis(100);
        private static final Duration MAX_SILENCE = Duration.ofDays(1);

        static {
            Builders.setReader(Builder::settings);
        }

        private final List<AddressRange> allowed = new ArrayList<>();
        private final List<AddressRange> trustedKernels = new ArrayList<>();
        private final List<NodeSettings.Local> locals = new ArrayList<>();
        private boolean dialOnly;
        private boolean busyPoll;
        private int ioThreads = NodeSettings.DEFAULT_IO_THREADS;
        private @Nullable String name;
        private Set<TransportKind> transports = Set.of(TransportKind.IB, TransportKind.TCP);
        private @Nullable String adapter;
        private Duration forgetTime = Duration.ofMinutes(10);
        private Duration silenceLimit = Duration.ofSeconds(10);
        private @Nullable SSLContext tls;
        private List<Secret> secrets = List.of();
        private Duration linger = Duration.ofSeconds(2);
        private long memoryLimit = NodeSettings.DEFAULT_MEMORY_LIMIT;

        private Builder() {}

        /** Adds a local address, {@code host[@nodePort]}. Node port 0 picks a free one. */
        public Builder address(String address) {
            return address(NodeAddress.parse(address));
        }

        /** Adds a local address. Node port 0 picks a free one. */
        public Builder address(NodeAddress address) {
            locals.add(new NodeSettings.Local(address, null));
            return this;
        }

        /**
         * Adds a local address that peers reach at another, as with a wildcard or a forwarded port. An advertised node
         * port of 0 stands for the one listened on.
         */
        public Builder address(NodeAddress address, NodeAddress advertised) {
            locals.add(new NodeSettings.Local(address, advertised));
            return this;
        }

        /**
         * Makes a node that does not listen, and so needs no address. Peers reply on the links that it dials. It cannot
         * rely on reaching a kernel over TCP, which may need to connect back.
         */
        public Builder dialOnly() {
            dialOnly = true;
            return this;
        }

        /**
         * Sets the name that identifies this node to its peers across restarts and changes of address: up to 255 bytes,
         * with no control characters. The default is the advertised address, or a random name if it only dials.
         */
        public Builder name(String name) {
            int bytes = name.getBytes(StandardCharsets.UTF_8).length;
            if (bytes == 0 || bytes > NodeSettings.MAX_NAME_BYTES || !name.matches("[^\\p{C}\\p{Zl}\\p{Zp}]+")) {
                throw new IllegalArgumentException("a node's name must be 1 to 255 bytes with no control characters");
            }
            this.name = name;
            return this;
        }

        /**
         * Uses this transport alone and never falls back. By default a node uses RDMA where a device has its address,
         * and TCP for each peer that RDMA cannot reach.
         */
        public Builder transport(TransportKind only) {
            transports = Set.of(only);
            return this;
        }

        /** Names the RDMA device to use. Opening fails if it is missing or does not have the node's address. */
        public Builder adapter(String adapter) {
            this.adapter = adapter;
            return this;
        }

        /** Sets how long a peer may be unreachable before it and its datagrams are given up. Ten minutes by default. */
        public Builder forgetTime(Duration time) {
            if (time.isNegative() || time.isZero()) {
                throw new IllegalArgumentException("the forget time must be positive, not " + time);
            }
            forgetTime = time;
            return this;
        }

        /**
         * Sets the time within which a silent link is noticed and its peer reported down, from 100 ms to a day. Ten
         * seconds by default. Peers need not agree on it. A peer that pauses for over half of it may cost a reconnect.
         */
        public Builder silenceLimit(Duration time) {
            if (time.compareTo(MIN_SILENCE) < 0 || time.compareTo(MAX_SILENCE) > 0) {
                throw new IllegalArgumentException("the silence limit must be from 100 ms to a day, not " + time);
            }
            silenceLimit = time;
            return this;
        }

        /**
         * Adds to the allow-list an IP address, or a range such as {@code 10.0.0.0/8}. Once the list has an entry, the
         * node neither accepts nor dials any other address, on any transport.
         */
        public Builder allow(String range) {
            allowed.add(AddressRange.parse(range));
            return this;
        }

        /**
         * Requires mutual TLS 1.3 of every peer. The node then uses TCP alone, and cannot talk to a kernel. A peer's
         * certificate must have, as subject alternative names, the host that we dial, the host that it advertises and its
         * {@linkplain #name name}.
         *
         * @param context this node's key and certificate, and the authorities that it trusts
         * @see RdsNode#rotateTls
         */
        public Builder tls(SSLContext context) {
            tls = Objects.requireNonNull(context);
            return this;
        }

        /**
         * Requires every peer to prove that it has this secret, on every transport, before it can send, receive or use a
         * region. The secret never crosses the network. It encrypts nothing, and does not stop a party on the path.
         *
         * @param secret 16 to 1,024 bytes, which are copied. Make them random: whoever sees a handshake can test guesses.
         * @see #trustKernel
         * @see RdsNode#rotateClusterSecret(byte[], byte[])
         */
        public Builder clusterSecret(byte[] secret) {
            secrets = List.of(new Secret(secret));
            return this;
        }

        /** As {@link #clusterSecret(byte[])}, for a rotation: the node proves the first, and its peers may prove either. */
        public Builder clusterSecret(byte[] secret, byte[] alsoAccepted) {
            secrets = List.of(new Secret(secret), new Secret(alsoAccepted));
            return this;
        }

        /**
         * Lets kernels at an IP address, or in a range such as {@code 10.0.0.0/28}, link without the {@linkplain
         * #clusterSecret(byte[]) cluster secret}, which they cannot prove. Any program at such an address can pass for one.
         */
        public Builder trustKernel(String range) {
            trustedKernels.add(AddressRange.parse(range));
            return this;
        }

        /**
         * Makes the threads that read spin where they would sleep, so that a platform thread that waits on a socket has its
         * datagram at once, even after a long silence. It takes a whole core for each I/O thread, or for each such thread.
         * Virtual threads still park. By default a thread spins for at most 200 microseconds, and only under traffic.
         */
        public Builder busyPoll() {
            busyPoll = true;
            return this;
        }

        /**
         * Spreads the node's links over this many I/O threads, from 1 to 256, each of which starts when it is first given a link.
         * One link is read by one thread, so to use several between two nodes, {@linkplain RdsSocket#setPath set paths}. By
         * default a node starts with one, and adds more as its load needs them, up to the number of processors or 16.
         */
        public Builder ioThreads(int count) {
            if (count < 1 || count > NodeSettings.MAX_IO_THREADS) {
                throw new IllegalArgumentException("the number of I/O threads must be from 1 to "
                        + NodeSettings.MAX_IO_THREADS + ", not " + count);
            }
            ioThreads = count;
            return this;
        }

        /** Sets how long a plain {@code close()}, or the JVM's exit, waits for pending datagrams. Two seconds by default. */
        public Builder linger(Duration time) {
            if (time.isNegative()) {
                throw new IllegalArgumentException("the linger must not be negative, not " + time);
            }
            linger = time;
            return this;
        }

        /**
         * Sets the limit on off-heap memory for queued datagrams, from 8 MiB to 16 GiB. Half is for sending and half for
         * receiving. Light peers may take the receiving half a quarter further, after heavy ones are stopped. The default is
         * 256 MiB, or half the JVM's direct memory or largest heap if that is less, and at least 4 MiB. Whatever the limit,
         * a node holds less while other nodes or the application leave little direct memory free.
         */
        public Builder memoryLimit(long bytes) {
            if (bytes < MIN_MEMORY || bytes > MAX_MEMORY) {
                throw new IllegalArgumentException("the memory limit must be from 8 MiB to 16 GiB, not " + bytes);
            }
            memoryLimit = bytes;
            return this;
        }

        /**
         * Makes a node that holds its addresses but takes no traffic until {@link RdsNode#start}, so that a service can
         * bind all its ports first. It may block to resolve local host names.
         *
         * @throws AddressInUseException if a node port is taken
         * @throws AddressNotAvailableException if an address is unknown or not this machine's
         * @throws NoDeviceException if RDMA or an adapter was asked for and cannot be had
         * @throws InvalidAddressException for a multicast address, or a wildcard with nothing advertised
         * @throws IllegalStateException if there is no address, TLS is combined with RDMA, kernels are trusted with TLS
         *     or without a cluster secret, or {@code rds-core} is missing
         * @throws IllegalArgumentException if the TLS context is not initialized or lacks TLS 1.3
         */
        public RdsNode build() throws RdsException {
            NodeSettings settings = settings();
            return ServiceLoader.load(NodeProvider.class, RdsNode.class.getClassLoader())
                    .findFirst()
                    .orElseThrow(() -> new IllegalStateException("add io.rds4j:rds-core to the class or module path"))
                    .create(settings);
        }

        private NodeSettings settings() {
            if (locals.isEmpty() && !dialOnly) {
                throw new IllegalStateException("a node needs an address, unless it is dialOnly()");
            }
            if (tls != null && (adapter != null || !transports.contains(TransportKind.TCP))) {
                throw new IllegalStateException("RDMA is not encrypted, so a node with TLS cannot use it");
            }
            if (!trustedKernels.isEmpty() && (secrets.isEmpty() || tls != null)) {
                throw new IllegalStateException("trustKernel() needs a cluster secret, and cannot go with TLS");
            }
            return new NodeSettings(
                    List.copyOf(locals),
                    dialOnly,
                    name,
                    tls == null ? transports : Set.of(TransportKind.TCP),
                    adapter,
                    forgetTime,
                    silenceLimit,
                    linger,
                    memoryLimit,
                    busyPoll,
                    ioThreads,
                    List.copyOf(allowed),
                    tls,
                    secrets,
                    List.copyOf(trustedKernels));
        }

        /** Does {@link #build} and then {@link RdsNode#start}. */
        public RdsNode open() throws RdsException {
            RdsNode node = build();
            try {
                node.start();
                return node;
            } catch (RdsException | RuntimeException failure) {
                node.close();
                throw failure;
            }
        }
    }
}
