package io.rds4j.cli.selftest.steps;

import io.rds4j.ib.adapter.Adapter;
import io.rds4j.ib.adapter.QueuePairConnector;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.WorkQueues;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A plain queue pair to the session's peer, without RDS, that moves SENDs in batches. The follower accepts only a
 * request with the random token that was sent over the session's link, so the node's allow-list and secret also protect
 * this connection. Closing the adapter frees all its resources.
 */
final class RawConnection extends QueuePairConnector {
    static final int BATCH = SendList.CAPACITY;

    private static final long SEND_ID = 1;
    private static final long RECEIVE_ID = 2;
    private static final int WAIT_MILLIS = 20;

    /** A slot for each SEND of a batch, and one for each receive. */
    final ByteBuffer outbox;

    final ByteBuffer inbox;

    private final Session session;
    private final Adapter adapter;
    private final DeviceContext device;
    private final ProtectionDomain domain;
    private final CompletionQueue completions;
    private final int slotBytes;
    private final MemoryRegion outRegion;
    private final MemoryRegion inRegion;
    private final SendList sends = new SendList();
    private final List<Integer> arrivals = new ArrayList<>();
    private @Nullable QueuePair queuePair;
    private WorkQueues.@Nullable Receives receives;
    private boolean sending;

    RawConnection(Session session, Adapter adapter, int slotBytes) throws IOException {
        this.session = session;
        this.adapter = adapter;
        this.slotBytes = slotBytes;
        device = adapter.context();
        domain = device.createProtectionDomain();
        completions = device.createCompletionQueue(4 * BATCH, () -> {});
        outbox = ByteBuffer.allocateDirect(BATCH * slotBytes);
        inbox = ByteBuffer.allocateDirect(BATCH * slotBytes);
        outRegion = domain.register(outbox);
        inRegion = domain.register(inbox);
    }

    /** Connects, with the first batch of receives posted. The leader gives the address to dial. */
    void connect(@Nullable InetAddress peer) throws IOException {
        long token = session.leaderValue(new SecureRandom().nextLong());
        byte[] privateData = ByteBuffer.allocate(Long.BYTES).putLong(token).array();
        if (peer != null) {
            dial(peer, privateData);
        } else {
            accept(privateData);
        }
    }

    private void dial(InetAddress peer, byte[] token) throws IOException {
        int port = (char) session.receiveNumber();
        int udpPort = (char) session.receiveNumber();
        dial(device, peer, port, udpPort, 0, token);
        await("no route was found", () -> queuePair != null);
        await("the connection was not accepted", () -> endsEstablished() > 0);
    }

    private void accept(byte[] token) throws IOException {
        CmService.Listener listener = device.connectionManager().bind(0);
        acceptOne(listener, token);
        session.sendNumber(listener.port());
        session.sendNumber(adapter.udpPort());
        await("no connection was requested", () -> queuePair != null);
    }

    @Override
    protected void createQueuePair(CmEndpoint endpoint) throws IOException {
        queuePair = endpoint.createQueuePair(domain, completions, BATCH, BATCH);
        receives = queuePair.prepareReceives(RECEIVE_ID, inRegion, 0, slotBytes, slotBytes, BATCH);
        postReceives();
    }

    void postReceives() throws IOException {
        arrivals.clear();
        Objects.requireNonNull(receives).post();
    }

    /** Sends one message from each outbox slot, each a byte longer than the last, and waits for their completion. */
    void send(int firstSize) throws IOException {
        sends.clear();
        for (int slot = 0; slot < BATCH; slot++) {
            sends.addSend(SEND_ID, outRegion, slot * slotBytes, firstSize + slot, 0);
        }
        sends.flagLast(SendList.SIGNALLED);
        sending = true;
        Objects.requireNonNull(queuePair).post(sends);
        await("a SEND did not complete", () -> !sending);
    }

    /** Waits until each slot of the inbox has a message, and returns their lengths. */
    List<Integer> receive() throws IOException {
        await("no SEND came", () -> arrivals.size() >= BATCH);
        return List.copyOf(arrivals);
    }

    private void await(String otherwise, BooleanSupplier done) throws IOException {
        Deadline deadline = Deadline.after(session.stallTimeout);
        while (true) {
            device.dispatch();
            completions.arm();
            int taken = takeCompletions();
            if (done.getAsBoolean()) {
                return;
            }
            session.checkPeer();
            checkNotFailed();
            if (deadline.hasPassed()) {
                throw session.stalled(otherwise);
            }
            if (taken == 0) {
                device.await(WAIT_MILLIS);
            }
        }
    }

    private int takeCompletions() throws IOException {
        int count = completions.poll();
        for (int i = 0; i < count; i++) {
            boolean isReceive = completions.id(i) == RECEIVE_ID;
            if (completions.status(i) != CompletionStatus.SUCCESS) {
                throw new StepFailure((isReceive ? "a receive" : "a SEND") + " failed: "
                        + CompletionStatus.describe(completions.status(i)));
            }
            if (isReceive) {
                arrivals.add(completions.bytes(i));
            } else {
                sending = false;
            }
        }
        return count;
    }

    @Override
    public void onDisconnected() {
        onFailed(new StepFailure("the peer ended the connection"));
    }
}
