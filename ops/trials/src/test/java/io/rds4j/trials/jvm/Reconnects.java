package io.rds4j.trials.jvm;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.trials.Nodes;
import java.nio.ByteBuffer;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

/** Breaks a busy link again and again, each time with another of the {@link FailingAllocations}, and returns how many failed. */
public final class Reconnects implements Callable<Integer> {
    /** It ends after this many rounds in a row that reach no new allocation. */
    private static final int QUIET_ROUNDS = 20;

    private final TransportKind kind;
    private final AtomicInteger received = new AtomicInteger();

    public Reconnects(String transport) {
        kind = TransportKind.valueOf(transport);
    }

    @Override
    public Integer call() throws Exception {
        RdsNode node = Nodes.over(kind).open();
        RdsSocket sender = node.bind(0);
        RdsSocket receiver = Nodes.over(kind).open().bind(0);
        sender.setDestinationLimit(16 << 10); // So that few datagrams are on their way.
        AtomicBoolean stop = new AtomicBoolean();
        FutureTask<Integer> sending = Cramped.start(() -> Cramped.sendEveryWay(sender, receiver.localAddress(), stop));
        FutureTask<Integer> receiving = Cramped.start(() -> receiveInOrder(receiver));
        for (int quiet = 0; quiet < QUIET_ROUNDS && !sending.isDone() && !receiving.isDone(); ) {
            int before = FailingAllocations.failures();
            FailingAllocations.arm(received.get() > 0);
            node.resetConnections();
            int goal = received.get() + 1000;
            try {
                Await.until("datagrams come", () -> received.get() >= goal || sending.isDone() || receiving.isDone());
            } catch (AssertionError stuck) {
                throw new AssertionError("no datagram comes: " + node.peers(), FailingAllocations.lastFailure());
            }
            quiet = FailingAllocations.failures() == before ? quiet + 1 : 0;
        }
        FailingAllocations.arm(false);
        stop.set(true);
        int sent = sending.get();
        sender.send(new byte[0], receiver.localAddress());
        if (receiving.get() != sent || !sender.drain(Await.TIMEOUT).allDelivered()) {
            throw new AssertionError("not all was delivered", FailingAllocations.lastFailure());
        }
        return FailingAllocations.failures();
    }

    private int receiveInOrder(RdsSocket socket) throws Exception {
        ByteBuffer into = ByteBuffer.allocate(100);
        while (true) {
            try {
                socket.receive(into.clear());
            } catch (OutOfMemoryError full) {
                continue; // The datagram stays queued.
            }
            if (into.position() == 0) {
                return received.get();
            }
            if (into.getInt(0) != received.getAndIncrement()) {
                throw new AssertionError(
                        "datagram " + into.getInt(0) + " came out of turn", FailingAllocations.lastFailure());
            }
        }
    }
}
