package io.rds4j.ib.transport;

import io.rds4j.ib.transport.handshake.NodePorts;
import io.rds4j.ib.transport.ring.SendRing;
import java.net.InetAddress;

/**
 * Everything that a link does differently while its peer may be a Linux kernel. A peer may be one if it dialled us, or if we
 * dialled the kernel's port, until its hello shows that it is an rds4j node. Under the control lock.
 */
final class KernelConnectRules {
    private final ConnectRaces races;
    private final ConnectRaces.Key key;
    private boolean mayBeKernel;
    private boolean accepted;
    private boolean rds4jPeer;
    private Runnable heldRequest = () -> {};

    KernelConnectRules(ConnectRaces races, InetAddress remote, int typeOfService) {
        this.races = races;
        key = new ConnectRaces.Key(remote, typeOfService);
    }

    void onDialling(int nodePort) {
        mayBeKernel = NodePorts.isKernels(key.address(), nodePort);
    }

    void onAccepted() {
        accepted = mayBeKernel = true;
        races.onAccepted(key);
    }

    /** Sends a connection request: at once, or after the end of a connection that a kernel has made to us. */
    void whenRequestAllowed(Runnable request) {
        if (mayBeKernel) {
            heldRequest = request;
            races.whenClear(key, request);
        } else {
            request.run();
        }
    }

    /** The peer is an rds4j node, which accepts fragments that are fitted to packets. */
    void onHello(SendRing sends) {
        rds4jPeer = true;
        release();
        sends.fitFragmentsToPackets();
    }

    boolean hasReceivedHello() {
        return rds4jPeer;
    }

    /** Takes the link out of any simultaneous connect. It may be called again. */
    void release() {
        if (mayBeKernel && accepted) {
            races.onCleared(key);
        } else {
            races.withdraw(key, heldRequest);
        }
        mayBeKernel = false;
    }
}
