package io.rds4j.ib.transport;

import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.DeclinedException;
import io.rds4j.core.transport.SecretException;
import io.rds4j.core.transport.SecretFailure;
import io.rds4j.ib.transport.handshake.DialAddresses;
import io.rds4j.ib.transport.handshake.NodePorts;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.transport.handshake.SecretReject;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.RejectedException;
import java.io.IOException;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Chooses the connection requests of one dialled link: a plain one, or first the cluster secret's. Under the control lock. */
final class LinkDial {
    interface Step {
        void run() throws IOException;
    }

    final IbLink link;
    final DeviceContext device;
    final int udpPort;

    private final InetAddress remote;
    private final int port;
    private final @Nullable ClusterSecret secret;
    private byte[] request = new byte[0];
    private @Nullable SecretProbe probe;

    LinkDial(IbLink link, DeviceContext device, int nodePort, @Nullable ClusterSecret secret) {
        this.link = link;
        this.device = device;
        this.secret = secret;
        remote = link.remoteAddress();
        port = NodePorts.cm(remote, nodePort);
        udpPort = NodePorts.udp(remote, nodePort);
    }

    void start() throws IOException {
        if (secret == null) {
            ask(PrivateData.request(link.localAddress(), remote, link.typeOfService()));
        } else if (secret.trusts(remote)) {
            ask(PrivateData.requestOfferingSecret(link.localAddress(), remote, link.typeOfService()));
        } else {
            startProbe(secret);
        }
    }

    /** Begins the request for the link's own queue pair, with which the peer can use our regions. */
    void ask(byte[] privateData) throws IOException {
        request = privateData;
        link.adopt(device.connectionManager().resolve(remote, port, udpPort, link.typeOfService(), link));
    }

    /** Returns the private data of that request. */
    byte[] request() {
        return request;
    }

    /** Throws what a reject means, unless it comes from a member at a trusted kernel's address, which wants the proof. */
    void onRejected(RejectedException rejection) throws IOException {
        SecretFailure refusal = new SecretReject(rejection.privateData()).failure();
        if (refusal != SecretFailure.WE_HAVE_NONE || secret == null) {
            throw refusal == null ? new DeclinedException(rejection) : new SecretException(refusal);
        }
        if (probe != null) {
            throw new SecretException(SecretFailure.OURS_IS_WRONG);
        }
        link.closeQueuePair();
        startProbe(secret);
    }

    private void startProbe(ClusterSecret proved) throws IOException {
        probe = new SecretProbe(this, proved, new DialAddresses(link.localAddress(), remote, port));
        probe.start();
    }

    void close() {
        if (probe != null) {
            probe.close();
        }
    }
}
