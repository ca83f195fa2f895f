package io.rds4j.ib.soft.cm;

import io.rds4j.AddressInUseException;
import io.rds4j.core.concurrent.FaultLog;
import io.rds4j.ib.packet.CmField;
import io.rds4j.ib.packet.CmMessage;
import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.KeyTable;
import io.rds4j.ib.soft.engine.PacketHandler;
import io.rds4j.ib.soft.engine.PacketReader;
import io.rds4j.ib.soft.engine.UdpDestination;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.RejectedException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A device's connection manager, on queue pair 1. It takes each message to its listener or its connection. */
public final class CmAgent implements PacketHandler {
    private static final Logger LOG = LoggerFactory.getLogger(CmAgent.class);

    /** Those that have just ended count too. */
    private static final int MAX_CONNECTIONS = 2 * DeviceEngine.MAX_QUEUE_PAIRS;

    private static final int FIRST_FREE_PORT = 32_768;
    private static final int PORTS = 65_536;

    /** Takes the requests for one port. */
    public interface Listener {
        boolean isListening();

        boolean isFull();

        void onRequest(UdpDestination peer, CmMessage request, byte[] privateData) throws IOException;
    }

    /** A peer's communication id or queue pair number. The address keeps one peer from naming another's. */
    private record Remote(InetAddress address, long guid, int number) {}

    /** New for each device, so that a peer does not take our connections for those before a restart. */
    public final long guid;

    final InteropCheck interop;

    private final DeviceEngine engine;
    private final KeyTable<CmConnection> connections;
    private final Map<Remote, CmConnection> byRemoteId = new HashMap<>();
    private final Map<Remote, CmConnection> byRemoteQueuePair = new HashMap<>();
    private final Map<Integer, Listener> listeners = new HashMap<>();
    private final FaultLog refusals;
    private long psn;

    public CmAgent(DeviceEngine engine) {
        this.engine = engine;
        interop = new InteropCheck(engine.network, engine.port.address());
        guid = UdpDestination.newSoftId(engine.random);
        connections = new KeyTable<>(engine.random, -1, MAX_CONNECTIONS, "connections");
        refusals = new FaultLog(LOG, engine.clock::now);
    }

    /** Reserves a port, or any port for 0, and returns its number. */
    public int bind(Listener listener, int port) throws AddressInUseException {
        int chosen = port == 0 ? freePort() : port;
        if (listeners.putIfAbsent(chosen, listener) != null) {
            throw new AddressInUseException(
                    "RDMA port " + chosen + " of " + localAddress().getHostAddress() + " is taken", null);
        }
        return chosen;
    }

    /** Returns a port with no listener, or a taken one if there is none. */
    public int freePort() {
        int port = engine.random.nextInt(FIRST_FREE_PORT, PORTS);
        for (int tries = PORTS - FIRST_FREE_PORT; tries > 0 && listeners.containsKey(port); tries--) {
            port = port + 1 < PORTS ? port + 1 : FIRST_FREE_PORT;
        }
        return port;
    }

    public void unbind(int port) {
        listeners.remove(port);
    }

    public InetAddress localAddress() {
        return engine.port.address().getAddress();
    }

    /** Returns a new connection's id. */
    int add(CmConnection connection) throws IOException {
        return connections.add(connection);
    }

    /**
     * Notes a connection's other side. If an older connection has the same queue pair, the peer has lost that one, and
     * it is ended here too.
     *
     * @return false if there was such a connection, so that this one must be rejected
     */
    boolean registerRemote(CmConnection connection, CmMessages.Side remoteSide) {
        InetAddress address = connection.peer.address();
        byRemoteId.put(new Remote(address, remoteSide.guid(), remoteSide.id()), connection);
        CmConnection stale = byRemoteQueuePair.putIfAbsent(
                new Remote(address, remoteSide.guid(), remoteSide.queuePair()), connection);
        if (stale != null) {
            stale.abort(new IOException("the peer has begun a new connection on the same queue pair"));
        }
        return stale == null;
    }

    void onEnded(CmConnection connection, CmMessages.Side remoteSide) {
        byRemoteQueuePair.remove(
                new Remote(connection.peer.address(), remoteSide.guid(), remoteSide.queuePair()), connection);
    }

    void forget(CmConnection connection, CmMessages.@Nullable Side remoteSide) {
        connections.remove(connection.id);
        if (remoteSide != null) {
            byRemoteId.remove(new Remote(connection.peer.address(), remoteSide.guid(), remoteSide.id()), connection);
        }
    }

    /** Sends a message once. One that the socket has no room for is lost like any other. */
    void send(UdpDestination to, CmMessage message) {
        TransportHeaders headers = engine.writer.begin(Opcode.UD_SEND, UdRules.GSI_QP, psn++);
        headers.queueKey = UdRules.GSI_QUEUE_KEY;
        headers.sourceQp = UdRules.GSI_QP;
        engine.writer.send(to, message.bytes());
    }

    @Override
    public @Nullable DropReason receive(PacketReader packet) {
        TransportHeaders headers = packet.headers;
        DropReason drop = UdRules.check(headers, UdRules.GSI_QUEUE_KEY);
        if (drop != null) {
            return drop;
        }
        CmMessage message = CmMessage.parse(packet.bytes, headers.payloadAt, headers.payloadLength);
        if (message == null) {
            return headers.payloadLength < CmMessage.BYTES ? DropReason.TRUNCATED : DropReason.UNSUPPORTED_HEADER;
        }
        if (message.type() == CmMessage.Type.REQ) {
            return onRequest(message, packet.source());
        }
        CmConnection connection = find(message, packet.source().getAddress());
        if (connection != null) {
            connection.onMessage(message);
        } else if (message.type() == CmMessage.Type.DREQ) {
            send(
                    UdpDestination.answering(packet.source(), message.transactionId()),
                    CmMessages.answer(CmMessage.Type.DREP, message, (int) message.get(CmField.REMOTE_ID)));
        } else if (message.type() == CmMessage.Type.REP) {
            send(
                    UdpDestination.answering(packet.source(), message.get(CmField.REP_GUID)),
                    CmMessages.reject(message, (int) message.get(CmField.REMOTE_ID), CmMessages.BAD_COMMUNICATION_ID));
        }
        return null;
    }

    private @Nullable CmConnection find(CmMessage message, InetAddress source) {
        int id = (int) message.get(CmField.REMOTE_ID);
        if (id == 0 && message.type() == CmMessage.Type.REJ) {
            long sender = ByteBuffer.wrap(message.getBytes(CmField.REJ_INFO)).getLong();
            return byRemoteId.get(new Remote(source, sender, (int) message.get(CmField.LOCAL_ID)));
        }
        CmConnection connection = connections.get(id);
        return connection != null && connection.peer.address().equals(source) ? connection : null;
    }

    private @Nullable DropReason onRequest(CmMessage request, InetSocketAddress source) {
        CmMessages.Side remoteSide = CmMessages.sender(request);
        CmConnection known = byRemoteId.get(new Remote(source.getAddress(), remoteSide.guid(), remoteSide.id()));
        if (known != null) {
            known.onMessage(request);
            return null;
        }
        UdpDestination peer = UdpDestination.answering(source, remoteSide.guid());
        String missing = UdpDestination.isSoftId(remoteSide.guid()) ? null : interop.missing(DeviceQuery.ROCE_PORT);
        if (missing != null) {
            warn(peer, missing);
        }
        Listener listener = listeners.get(IpCmHeader.port(request.get(CmField.REQ_SERVICE_ID)));
        IpCmHeader header = IpCmHeader.parse(request.getBytes(CmField.REQ_PRIVATE_DATA));
        if (listener == null || !listener.isListening()) {
            send(peer, CmMessages.reject(request, 0, RejectedException.NO_SUCH_SERVICE));
        } else if (header == null) {
            send(peer, CmMessages.reject(request, 0, CmMessages.UNSUPPORTED));
        } else if (request.get(CmField.REQ_SERVICE_TYPE) != 0) {
            send(peer, CmMessages.reject(request, 0, CmMessages.BAD_SERVICE_TYPE));
        } else if (!CmMessages.hasGids(request, peer.address(), localAddress())) {
            send(peer, CmMessages.reject(request, 0, CmMessages.BAD_GID));
        } else if (listener.isFull()) {
            return DropReason.NO_RECEIVE; // The peer will ask again.
        } else {
            admit(listener, peer, request, header.userData());
        }
        return null;
    }

    private void admit(Listener listener, UdpDestination peer, CmMessage request, byte[] privateData) {
        try {
            int mtu = engine.mtus.towards(peer.address());
            if (CmMessages.mtu(request) <= mtu) {
                listener.onRequest(peer, request, privateData);
                return;
            }
            send(peer, CmMessages.rejectMtu(request, mtu));
            // A soft peer asks again with the lower MTU. Linux does not.
            if (!UdpDestination.isSoftId(request.get(CmField.REQ_GUID))) {
                warn(
                        peer,
                        "it asks for a larger MTU than the " + mtu
                                + " bytes that the route allows; give both interfaces the same MTU");
            }
        } catch (IOException failure) {
            send(peer, CmMessages.reject(request, 0, CmMessages.NO_RESOURCES));
            warn(peer, String.valueOf(failure.getMessage()));
        }
    }

    private void warn(UdpDestination peer, String reason) {
        refusals.warn(peer.address().getHostAddress() + " cannot connect", reason);
    }
}
