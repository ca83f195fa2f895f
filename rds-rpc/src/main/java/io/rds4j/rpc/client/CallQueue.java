package io.rds4j.rpc.client;

import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.core.concurrent.Backoff;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.TransportHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The calls to one server. It sends them within the link's window, replaces a broken link, and resends idempotent calls. */
public final class CallQueue {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_REDIAL_PAUSE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_RETRY_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(32);

    /** Above any link's window. It bounds the xids that are kept for a link whose window is unlimited. */
    private static final int MAX_ABANDONED = 1024;

    final StagingMemory.Share staging;

    private final CallTable calls;
    private final RdsAddress server;
    private final Set<ClientCall<?>> waiting = new LinkedHashSet<>();
    private final Set<ClientCall<?>> sent = new LinkedHashSet<>();

    /** The inline bytes, by xid, of calls that were given up and still hold a slot in the window. */
    private final Map<Integer, Integer> abandoned = new HashMap<>();

    private long abandonedBytes;

    /** Links that were replaced, each with the calls that still await replies on it. */
    private final Map<ServerLink, Set<ClientCall<?>>> retired = new HashMap<>();

    private final Work retry;
    private final Work redial;
    private final Backoff retryBackoff;
    private final Backoff redialBackoff;
    private @Nullable ServerLink link;

    /** A one-way call whose acknowledgement later calls wait for. */
    private @Nullable ClientCall<?> oneWay;

    private @Nullable String lastBreak;

    private boolean awaitingRedial;
    private boolean sending;
    private boolean closed;

    CallQueue(CallTable calls, RdsAddress server) {
        this.calls = calls;
        this.server = server;
        retryBackoff = new Backoff(calls.random, FIRST_PAUSE_NANOS, MAX_RETRY_PAUSE_NANOS);
        redialBackoff = new Backoff(calls.random, FIRST_PAUSE_NANOS, MAX_REDIAL_PAUSE_NANOS);
        staging = calls.staging.new Share();
        retry = calls.newWork(this::sendWaiting);
        redial = calls.newWork(() -> {
            awaitingRedial = false;
            sendWaiting();
        });
    }

    CallTable calls() {
        return calls;
    }

    public RdsAddress server() {
        return server;
    }

    public @Nullable ServerLink link() {
        return link;
    }

    /** Returns the calls that await their replies. */
    public Collection<ClientCall<?>> sent() {
        return sent;
    }

    boolean isIdle() {
        return waiting.isEmpty() && sent.isEmpty() && retired.isEmpty();
    }

    void add(ClientCall<?> call) {
        waiting.add(call);
        sendWaiting();
    }

    /** Sends what the window allows. A link calls it when it has connected. */
    public void sendWaiting() {
        if (sending || closed) {
            return;
        }
        sending = true;
        try {
            while (!waiting.isEmpty() && !awaitingRedial && advance()) {
                retryBackoff.reset();
            }
        } catch (OutOfMemoryError full) {
            retryLater();
        } finally {
            sending = false;
        }
    }

    private boolean advance() {
        if (link == null) {
            link = calls.carrier.open(this);
        }
        int window = link.window();
        if (window > 0 && link.isBlockedBy(abandoned.size(), abandonedBytes)) {
            return tryReplace(link);
        }
        return sent.size() + abandoned.size() < window
                && oneWay == null
                && send(link, waiting.iterator().next());
    }

    /** The server may never answer the abandoned calls, and only a new connection makes it take others. */
    private boolean tryReplace(ServerLink blocked) {
        if (!blocked.tryRetire(!sent.isEmpty())) {
            return false;
        }
        if (!sent.isEmpty()) {
            retired.put(blocked, new LinkedHashSet<>(sent));
            sent.clear();
            link = null;
        }
        dropLink();
        return true;
    }

    private boolean send(ServerLink over, ClientCall<?> call) {
        try {
            sent.add(call); // Before the send: adding can fail on a full heap, and a sent call must never look unsent.
            if (!over.send(call)) {
                sent.remove(call);
                if (call.awaitsMemory()) {
                    retryLater();
                }
                return false;
            }
            waiting.remove(call);
            call.deliveries++;
            oneWay = call.isOneWay() && !over.keepsOrder() ? call : null;
        } catch (OutOfMemoryError full) {
            waiting.remove(call);
            call.deliveries++; // It may have been sent.
            calls.end(call, CallTable.NO_HEAP);
        } catch (IOException | RuntimeException failure) {
            sent.remove(call);
            calls.fail(call, reasonFor(failure), String.valueOf(failure.getMessage()), failure);
        }
        return true;
    }

    private static Reason reasonFor(Exception failure) {
        if (failure instanceof StagingMemory.Exhausted) {
            return Reason.BUSY;
        }
        return failure instanceof RdsClosedException ? Reason.CLOSED : Reason.BAD_CALL;
    }

    /** Memory comes from the collector and from any client in the JVM, and nothing announces it. */
    private void retryLater() {
        if (!retry.isPending()) {
            retry.queueAfter(retryBackoff.nextNanos());
        }
    }

    /** Takes ownership of a reply from a link. Returns false, and drops the reply, if no call awaits it. */
    public boolean onReply(ServerLink from, TransportHeader header, ByteBuffer body) {
        return onAnswer(from, header.xid(), new ClientCall.Reply(header, body));
    }

    /** Called when a link has discarded a reply. */
    public void onBadReply(ServerLink from, int xid, String problem) {
        onAnswer(from, xid, new ClientCall.Failure(Reason.BAD_REPLY, problem, null));
    }

    /** Called when a one-way call has been written to a link that sends no reply for it. */
    public void onWritten(ServerLink from, int xid) {
        onAnswer(from, xid, ClientCall.WRITTEN);
    }

    private boolean onAnswer(ServerLink from, int xid, ClientCall.Ending ending) {
        ClientCall<?> call = calls.find(xid);
        if (!from.equals(link)) {
            if (call == null || !retired.getOrDefault(from, Set.of()).contains(call)) {
                return false;
            }
            calls.end(call, ending);
            return true;
        }
        if (call != null && sent.remove(call)) {
            redialBackoff.reset();
            lastBreak = null;
            calls.end(call, ending);
            return true;
        }
        Integer bytes = abandoned.remove(xid);
        abandonedBytes -= bytes == null ? 0 : bytes;
        sendWaiting();
        return false;
    }

    /** Called when a sent call will get no reply. It may have run. */
    public void onLost(ClientCall<?> call, String problem) {
        if (sent.remove(call)) {
            repeatOrFail(call, problem);
        }
    }

    private void repeatOrFail(ClientCall<?> call, String problem) {
        if (call.procedure.isIdempotent()) {
            lastBreak = problem;
            call.withdraw();
            add(call);
        } else {
            calls.fail(call, Reason.LOST, problem, null);
        }
    }

    /**
     * Called when the latest attempt did not reach a handler. A resent call stays in flight, since an earlier attempt may
     * have run.
     */
    public void onRefused(ClientCall<?> call, Reason reason, String problem) {
        if (call.deliveries == 1 && sent.remove(call)) {
            call.deliveries = 0;
            calls.fail(call, reason, problem, null);
        }
    }

    /** Called when a link has broken, or could not connect. */
    public void onClosed(ServerLink from, String reason) {
        if (!from.equals(link)) {
            dropRetired(from, "the connection broke: " + reason);
            return;
        }
        boolean wasConnected = from.window() > 0;
        String problem = (wasConnected ? "the connection broke: " : "cannot connect: ") + reason;
        dropLink();
        lastBreak = problem;
        awaitingRedial = true;
        try {
            for (ClientCall<?> call : List.copyOf(waiting)) {
                if (!wasConnected && call.deliveries == 0) {
                    calls.fail(call, Reason.UNREACHABLE, problem, null);
                }
            }
            List.copyOf(sent).forEach(call -> onLost(call, problem));
        } finally {
            awaitingRedial = !waiting.isEmpty();
            if (awaitingRedial) {
                redial.queueAfter(redialBackoff.nextNanos());
            }
        }
    }

    /** Replaces the link. Calls that it has not sent wait for the next. */
    void recover() {
        dropLink();
        boolean wasAwaiting = awaitingRedial;
        awaitingRedial = true; // Keeps calls from being sent while the lost ones are handled.
        try {
            String problem = "the connection was closed, since the JVM's heap was full";
            List.copyOf(sent).forEach(call -> onLost(call, problem));
            List.copyOf(retired.keySet()).forEach(old -> dropRetired(old, problem));
        } finally {
            awaitingRedial = wasAwaiting;
        }
        sendWaiting();
    }

    void onEnded(ClientCall<?> call) {
        oneWay = call.equals(oneWay) ? null : oneWay;
        try {
            if (!waiting.remove(call) && sent.remove(call)) {
                abandon(call);
            } else if (!retired.isEmpty()) {
                leaveRetired(call);
            }
        } catch (OutOfMemoryError full) {
            calls.recover();
        }
        sendWaiting();
    }

    private void abandon(ClientCall<?> call) {
        if (link != null && link.countsAbandoned() && abandoned.size() < MAX_ABANDONED) {
            abandoned.put(call.key, call.inlineLength());
            abandonedBytes += call.inlineLength();
        }
    }

    private void leaveRetired(ClientCall<?> call) {
        for (Map.Entry<ServerLink, Set<ClientCall<?>>> old : retired.entrySet()) {
            if (old.getValue().remove(call) && old.getValue().isEmpty()) {
                dropRetired(old.getKey(), "");
                return;
            }
        }
    }

    private void dropRetired(ServerLink old, String problem) {
        Set<ClientCall<?>> lost = retired.remove(old);
        if (lost != null) {
            old.close();
            lost.stream().filter(call -> !call.hasEnded()).forEach(call -> repeatOrFail(call, problem));
        }
    }

    /** Returns the likely cause of a call's timeout, to append to its message. */
    String explainDelay(ClientCall<?> call) {
        if (lastBreak != null) {
            return " (" + lastBreak + ")";
        }
        if (!waiting.contains(call)) {
            return "";
        }
        if (oneWay != null) {
            return " (an earlier one-way call has not ended)";
        }
        if (call.awaitsMemory()) {
            return " (no direct memory for its chunks; see -XX:MaxDirectMemorySize)";
        }
        return link == null || link.window() == 0 ? " (not connected yet)" : " (no room to send it)";
    }

    private void dropLink() {
        ServerLink old = link;
        link = null;
        abandoned.clear();
        abandonedBytes = 0;
        if (old != null) {
            old.close();
        }
    }

    void close() {
        closed = true;
        dropLink();
        retired.keySet().forEach(ServerLink::close);
        retired.clear();
    }
}
