package io.rds4j.cli.command;

import io.rds4j.ControlMessage;
import io.rds4j.Delivery;
import io.rds4j.IncomingMessage;
import io.rds4j.InvalidAddressException;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.cli.console.Terminal;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Returns datagrams to their senders, on one thread and without ever waiting for one of them.
 *
 * <p>A client may be much further behind than a socket would queue for it. So each has a small window in flight, which
 * receipts free, and its other echoes wait in its own backlog.
 */
final class EchoService {
    private static final Logger LOG = LoggerFactory.getLogger(EchoService.class);
    private static final int SEND_LIMIT_BYTES = 32 << 20;
    private static final int WINDOW_BYTES = 256 << 10;
    private static final int MESSAGES_PER_PASS = 1024;

    /** Limits on the backlog of one client and of all clients, including overhead. */
    record Limits(long clientBytes, long totalBytes) {
        static Limits standard() {
            return new Limits(
                    64L << 20, Math.min(256L << 20, Runtime.getRuntime().maxMemory() / 4));
        }
    }

    /** A sender with echoes waiting or in flight. */
    private static final class Client {
        final RdsAddress address;
        final int id;
        final Queue<byte[]> backlog = new ArrayDeque<>();
        long backlogBytes;
        long inFlightBytes;
        boolean warned;

        Client(RdsAddress address, int id) {
            this.address = address;
            this.id = id;
        }
    }

    private final RdsSocket socket;
    private final Limits limits;
    private final ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_RECEIVE_BYTES);
    private final IncomingMessage incoming = new IncomingMessage(buffer).timeout(Duration.ZERO);
    private final OutgoingMessage outgoing = new OutgoingMessage().timeout(Duration.ZERO);
    private final Map<RdsAddress, Client> byAddress = new HashMap<>();
    private final Map<Integer, Client> byId = new HashMap<>();

    /** The clients that the socket had no room for, and that have no receipt to come that would prompt another try. */
    private final Set<Client> awaitingRoom = new LinkedHashSet<>();

    private final AtomicBoolean hasRoom = new AtomicBoolean();
    private final Runnable wakeup;
    private int nextId;
    private long backlogBytes;
    private long dropped;

    /** Makes a service. {@code wakeup} is called, on any thread, when {@link #runOnce} has work other than reading. */
    EchoService(RdsSocket socket, Limits limits, Runnable wakeup) {
        this.wakeup = wakeup;
        this.socket = socket;
        this.limits = limits;
        // In a small JVM the default is lower, and one client must not be able to take all of the node's memory.
        if (socket.sendLimit() * 4L >= SEND_LIMIT_BYTES) {
            socket.setSendLimit(SEND_LIMIT_BYTES);
        }
        socket.setCongestionMonitor(true);
    }

    boolean hasBacklog() {
        return backlogBytes > 0;
    }

    long dropped() {
        return dropped;
    }

    /** Does a bounded amount of work. Call it when the socket is readable, and after a wake-up. */
    void runOnce() throws RdsException {
        int done = 0;
        while (done < MESSAGES_PER_PASS && takeOne()) {
            done++;
        }
        retryIfRoom();
    }

    /**
     * Stops the clients, echoes all that was accepted, and closes the node.
     *
     * @param selector one that watches the socket
     * @return the number of echoes that it gave up when the linger ended
     */
    long drain(RdsNode node, RdsSelector selector, Duration linger) throws IOException {
        long deadline = System.nanoTime() + linger.toNanos();
        long lostBefore = dropped + socket.sendSummary().failed();
        socket.shutdownInput(linger.dividedBy(2));
        while (true) {
            while (takeOne()) {} // This terminates, since the input is shut down.
            long left = deadline - System.nanoTime();
            if (byAddress.isEmpty() || left <= 0) {
                break;
            }
            selector.select(Duration.ofNanos(left), (ready, interests) -> {});
            retryIfRoom();
        }
        node.close(Duration.ZERO);
        long unsent = byAddress.values().stream()
                .mapToLong(client -> client.backlog.size())
                .sum();
        return dropped + socket.sendSummary().failed() - lostBefore + unsent;
    }

    /** Takes the waiting notifications, or else one datagram, and returns false if there is neither. */
    private boolean takeOne() throws RdsException {
        buffer.clear();
        if (!socket.recvmsg(incoming)) {
            return false;
        }
        if (incoming.isNotification()) {
            for (ControlMessage.Incoming notification : incoming.controls()) {
                onNotification(notification);
            }
        } else {
            onDatagram(incoming.source(), Arrays.copyOf(buffer.array(), incoming.length()));
        }
        return true;
    }

    private void retryIfRoom() throws RdsException {
        if (hasRoom.getAndSet(false)) {
            for (Client client : List.copyOf(awaitingRoom)) {
                sendBacklog(client);
            }
        }
    }

    private void onRoom() {
        hasRoom.set(true);
        wakeup.run();
    }

    void reportDrops() {
        if (dropped > 0) {
            LOG.warn("echoes dropped in all: {}", Terminal.number(dropped));
        }
    }

    private void onDatagram(RdsAddress source, byte[] payload) throws RdsException {
        if (source.port() == 0) {
            return; // An echoed pong is a ping, and the two would never stop.
        }
        Client client = byAddress.get(source);
        if (client == null) {
            while (byId.containsKey(nextId)) {
                nextId++;
            }
            client = new Client(source, nextId++);
            byAddress.put(source, client);
            byId.put(client.id, client);
        }
        if (payload.length > RdsSocket.MAX_DATAGRAM_BYTES) {
            noteDrops(client, 1, "it sent " + payload.length + " bytes, and a node sends at most 1 MiB");
        } else if (client.backlogBytes + charge(payload) > limits.clientBytes()) {
            noteDrops(client, 1, "it is too far behind");
        } else {
            client.backlog.add(payload);
            client.backlogBytes += charge(payload);
            backlogBytes += charge(payload);
        }
        sendBacklog(client);
        if (backlogBytes > limits.totalBytes()) {
            Client slowest = Collections.max(byAddress.values(), Comparator.comparingLong(each -> each.backlogBytes));
            dropBacklog(slowest, "it is the furthest behind, and the backlogs are full");
            forgetIfDone(slowest);
        }
    }

    private void onNotification(ControlMessage.Incoming notification) throws RdsException {
        if (notification instanceof ControlMessage.Receipt receipt) {
            Client client = Objects.requireNonNull(byId.get((int) (receipt.token() >> Integer.SIZE)));
            client.inFlightBytes -= (int) receipt.token();
            if (receipt.outcome() == Delivery.EXPIRED) {
                dropBacklog(client, "it is unreachable");
            }
            sendBacklog(client);
        } else if (notification instanceof ControlMessage.CongestionUpdate update) {
            Client client = byAddress.get(update.destination());
            if (client != null) {
                sendBacklog(client);
            }
        }
    }

    private void sendBacklog(Client client) throws RdsException {
        awaitingRoom.remove(client);
        try {
            while (client.inFlightBytes < WINDOW_BYTES && !client.backlog.isEmpty() && sendOldest(client)) {
                int charge = charge(client.backlog.remove());
                client.inFlightBytes += charge;
                client.backlogBytes -= charge;
                backlogBytes -= charge;
            }
        } catch (InvalidAddressException unanswerable) {
            dropBacklog(client, "nothing can be sent to that address");
        }
        forgetIfDone(client);
    }

    private boolean sendOldest(Client client) throws RdsException {
        byte[] payload = client.backlog.element();
        long token = ((long) client.id << Integer.SIZE) | charge(payload);
        outgoing.payload(ByteBuffer.wrap(payload)).to(client.address).with(new ControlMessage.ReceiptRequest(token));
        SendStatus status = socket.sendmsg(outgoing);
        if (status == SendStatus.FULL && client.inFlightBytes == 0) {
            awaitingRoom.add(client);
            socket.onReady(RdsSelector.Interest.WRITE, this::onRoom);
        }
        return status == SendStatus.QUEUED;
    }

    private void dropBacklog(Client client, String reason) {
        noteDrops(client, client.backlog.size(), reason);
        client.backlog.clear();
        backlogBytes -= client.backlogBytes;
        client.backlogBytes = 0;
    }

    private void noteDrops(Client client, int count, String reason) {
        dropped += count;
        if (count > 0 && !client.warned) {
            client.warned = true;
            LOG.warn("dropping echoes to {}: {}", client.address, reason);
        }
    }

    private void forgetIfDone(Client client) {
        if (client.inFlightBytes == 0 && client.backlog.isEmpty()) {
            byAddress.remove(client.address);
            byId.remove(client.id);
            awaitingRoom.remove(client);
        }
    }

    private static int charge(byte[] payload) {
        return payload.length + RdsSocket.DATAGRAM_OVERHEAD_BYTES;
    }
}
