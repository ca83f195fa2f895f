package io.rds4j.cli.stress;

import io.rds4j.ControlMessage;
import io.rds4j.IncomingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSelector.Interest;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.StressException;
import io.rds4j.cli.stress.wire.StressHeader;
import io.rds4j.cli.stress.wire.StressHeader.Transfer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Set;

/** One socket, and its exchanges with every remote task. It never blocks. */
final class StressTask {
    private static final int MAX_SOCKET_LIMIT = 1 << 30;

    final RdsSocket socket;

    private final Options options;
    private final RdsSelector selector;
    private final Peer peer;
    private final Messages messages;
    private final StressReport report;
    private final Tally tally;
    private final Pair[] pairs;
    private final RdmaRequester requester;
    private final StressTransfers responder;
    private final IncomingMessage incoming;

    /** The remote tasks to which a send was refused. */
    private final BitSet refused = new BitSet();

    private int retryFrom;
    private boolean watchingWritable;
    private boolean requesting;
    private boolean ending;

    StressTask(
            StressSide side,
            int index,
            RdsSocket socket,
            RdsSelector selector,
            Peer peer,
            Messages messages,
            RdmaMemory memory,
            StressReport report)
            throws IOException {
        this.socket = socket;
        this.selector = selector;
        this.peer = peer;
        this.messages = messages;
        this.report = report;
        options = side.options();
        tally = report.tally;
        pairs = new Pair[options.get(Field.TASKS)];
        for (int remote = 0; remote < pairs.length; remote++) {
            pairs[remote] = new Pair(side, index, remote);
        }
        requester = new RdmaRequester(side, socket, messages.request, memory, report);
        responder = new StressTransfers(side, socket, messages.ack, memory, tally);
        incoming = new IncomingMessage(messages.incoming).timeout(Duration.ZERO);
        configureSocket();
        selector.register(socket, Interest.READ);
    }

    void startRequests() throws IOException {
        requesting = true;
        for (Pair pair : pairs) {
            sendAll(pair);
        }
    }

    /** From now on it only receives. */
    void stopSending() throws IOException {
        ending = true;
        refused.clear();
        watchWritable(false);
    }

    /**
     * Receives one message. The selector calls again for more, which is fair, and cheaper than reading until the queue
     * is empty.
     */
    void onReady(Set<Interest> ready) throws IOException {
        messages.incoming.clear();
        if (ready.contains(Interest.READ) && socket.recvmsg(incoming)) {
            if (incoming.isNotification()) {
                onNotifications();
            } else {
                onMessage();
            }
        }
        if (watchingWritable && ready.contains(Interest.WRITE)) {
            retry();
        }
    }

    long longestWaitNanos(long nowNanos) {
        long longest = 0;
        for (Pair pair : pairs) {
            longest = Math.max(longest, pair.longestWaitNanos(nowNanos));
        }
        return longest;
    }

    /** Raises the socket's limits to fit all that can be in flight, so that only the depth paces a run. */
    private void configureSocket() throws IOException {
        socket.setTypeOfService(options.get(Field.TYPE_OF_SERVICE));
        long perPair = options.unsigned(Field.DEPTH)
                * (options.get(Field.REQUEST_BYTES)
                        + options.get(Field.ACK_BYTES)
                        + 2 * RdsSocket.DATAGRAM_OVERHEAD_BYTES);
        // One destination may hold only a quarter of the send limit.
        int limit = (int) Math.min(MAX_SOCKET_LIMIT, 2 * perPair * Math.max(4, pairs.length));
        socket.setSendLimit(Math.max(socket.sendLimit(), limit));
        socket.setReceiveLimit(Math.max(socket.receiveLimit(), limit));
        socket.setCongestionMonitor(options.has(Field.CONGESTION_MONITOR));
    }

    private void onNotifications() throws IOException {
        for (ControlMessage.Incoming control : incoming.controls()) {
            if (ending) {
                return; // The peer closes its regions at about this time, so a failure means nothing.
            } else if (control instanceof ControlMessage.RdmaStatus status) {
                sendAll(pairs[responder.onStatus(status)]);
            } else if (control instanceof ControlMessage.CongestionUpdate) {
                retry();
            }
        }
    }

    private void onMessage() throws IOException {
        if (incoming.length() == 0) {
            return; // It accompanies the real tool's RDMA read, or is the reply to our ping.
        }
        RdsAddress source = incoming.source();
        Pair pair = pairs[peer.taskOf(source)];
        ByteBuffer message = messages.incoming.clear();
        boolean isRequest = pair.accept(message, incoming.length(), cookie(incoming.controls()));
        if (messages.learnHeader() && requesting) {
            throw new StressException("the passive side has the 60-byte header of old rds-tools, so -v needs -a 60");
        }
        int wrong = options.has(Field.VERIFY) ? messages.firstWrongByte(isRequest) : -1;
        if (wrong >= 0) {
            throw new StressException("the payload of " + StressHeader.describe(message) + " from " + source
                    + " is wrong at byte " + wrong);
        }
        report.trace("received", message);
        tally.messageBytes += incoming.length();
        if (isRequest) {
            tally.requestsReceived++;
        } else {
            int slot = StressHeader.slot(message);
            report.onAck(message, System.nanoTime() - pair.sentNanos(slot));
            if (pair.askedTransfer(slot).exists()) {
                requester.onAck(pair, slot);
            }
        }
        sendAll(pair);
    }

    private static long cookie(List<ControlMessage.Incoming> controls) {
        for (int i = 0; i < controls.size(); i++) {
            if (controls.get(i) instanceof ControlMessage.RdmaDest dest) {
                return dest.cookie().value();
            }
        }
        return 0;
    }

    private void sendAll(Pair pair) throws IOException {
        if (!ending && !refused.get(pair.remoteTask) && !(sendAcks(pair) && sendRequests(pair))) {
            refused.set(pair.remoteTask);
            watchWritable(true);
        }
    }

    /** Returns false if a send was refused. */
    private boolean sendAcks(Pair pair) throws IOException {
        while (pair.owesAck()) {
            boolean rdma = pair.owedTransfer().exists();
            if (rdma && responder.isBusy(pair)) {
                break;
            }
            pair.writeAck(messages.ack);
            RdsAddress to = peer.task(pair.remoteTask);
            if (rdma ? !responder.send(pair, to) : socket.trySend(messages.ack, to) != SendStatus.QUEUED) {
                return false;
            }
            pair.onAckSent();
            onSent(messages.ack);
        }
        return true;
    }

    /** Returns false if a send was refused. */
    private boolean sendRequests(Pair pair) throws IOException {
        while (requesting && pair.mayRequest()) {
            RdsAddress to = peer.task(pair.remoteTask);
            if (pair.nextRequestHasRdma() ? !requester.send(pair, to) : !sendPlainRequest(pair, to)) {
                return false;
            }
            tally.requestsSent++;
            onSent(messages.request);
        }
        return true;
    }

    private boolean sendPlainRequest(Pair pair, RdsAddress to) throws IOException {
        pair.writeRequest(messages.request, Transfer.NONE);
        long start = System.nanoTime();
        if (socket.trySend(messages.request, to) != SendStatus.QUEUED) {
            return false;
        }
        tally.sendNanos += System.nanoTime() - start;
        pair.onRequestSent(Transfer.NONE, start);
        return true;
    }

    private void onSent(ByteBuffer message) {
        tally.messageBytes += message.capacity();
        report.trace("sent", message);
    }

    /** Starts at the next pair each time, so that scarce send capacity is shared fairly. */
    private void retry() throws IOException {
        retryFrom = (retryFrom + 1) % pairs.length;
        for (int i = 0; i < pairs.length; i++) {
            int remote = (retryFrom + i) % pairs.length;
            if (refused.get(remote)) {
                refused.clear(remote);
                sendAll(pairs[remote]);
            }
        }
        watchWritable(!refused.isEmpty());
    }

    private void watchWritable(boolean watch) throws IOException {
        if (watch && !watchingWritable) {
            selector.register(socket, Interest.READ, Interest.WRITE);
        } else if (!watch && watchingWritable) {
            selector.register(socket, Interest.READ);
        }
        watchingWritable = watch;
    }
}
