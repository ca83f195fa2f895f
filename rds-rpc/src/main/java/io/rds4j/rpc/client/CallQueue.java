package io.rds4j.rpc.client;

import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.core.concurrent.Backoff;
import io.rds4j.core.concurrent.Ring;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.marshal.OfferedReply;
import io.rds4j.rpc.message.LastWords;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The calls to one server. It sends them within the link's window, replaces a broken link, and resends the calls that it safely can. */
public final class CallQueue {
    private static final long FIRST_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_REDIAL_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long MAX_RETRY_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(32);

    /** How long new calls wait for a port to be bound, after its server has closed in good order or its node has come back. */
    private static final long RESTART_NANOS = TimeUnit.SECONDS.toNanos(2);

    /** After a dial has failed, calls that fail fast give the next this long. A dial that gets no answer takes seconds. */
    private static final long PROMPT_DIAL_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    /** @param depth how deep in handlers its calls are made */
    record Key(RdsAddress server, int depth) {}

    final Key key;
    final StagingMemory.Share staging;
    private final CallTable calls;
    private final Ring<ClientCall<?>> waiting = new Ring<>();

    /** Calls that wait for staging memory, which others overtake. */
    private final Ring<ClientCall<?>> starved = new Ring<>();

    private final Ring<ClientCall<?>> sent = new Ring<>();
    private final AbandonedCalls abandoned = new AbandonedCalls();

    /** Links that were replaced, each with the calls that still await replies on it. */
    private final Map<ServerLink, Ring<ClientCall<?>>> retired = new HashMap<>();

    private final Work retry;
    private final Work redial;
    private final Backoff retryBackoff;
    private final Backoff redialBackoff;
    private @Nullable ServerLink link;

    /** A one-way call whose acknowledgement later calls wait for. */
    private @Nullable ClientCall<?> oneWay;

    private @Nullable String lastBreak;
    private int inWindow;
    private long bytesInWindow;
    private int callCount;
    private long callBytes;
    private int failFastCalls;
    private long restartDeadline;
    private int oneWayCalls;
    private long openedAt;
    private boolean dialFailed;

    /** Whether the link's server has said that it starts no more calls. */
    private boolean linkClosing;

    private boolean mayFeedStarved;

    /** Whether the call that is being sent was the first of the starved. */
    private boolean feeding;

    private boolean awaitingRedial;
    private boolean sending;
    private boolean closed;

    CallQueue(CallTable calls, Key key) {
        this.calls = calls;
        this.key = key;
        retryBackoff = new Backoff(calls.scheduler.random, FIRST_PAUSE_NANOS, MAX_RETRY_PAUSE_NANOS);
        redialBackoff = new Backoff(calls.scheduler.random, FIRST_PAUSE_NANOS, MAX_REDIAL_PAUSE_NANOS);
        staging = calls.staging.new Share();
        restartDeadline = calls.now();
        retry = calls.newWork(this::retry);
        redial = calls.newWork(() -> {
            awaitingRedial = false;
            sendWaiting();
        });
    }

    CallTable calls() {
        return calls;
    }

    public RdsAddress server() {
        return key.server;
    }

    public int depth() {
        return key.depth;
    }

    public @Nullable ServerLink link() {
        return link;
    }

    /** Returns a copy of the calls that await their replies. */
    public List<ClientCall<?>> sent() {
        return sent.toList();
    }

    public boolean hasSent() {
        return !sent.isEmpty();
    }

    public boolean isSent(ClientCall<?> call) {
        return sent.contains(call.place);
    }

    /** Returns how many calls are in flight that the server has not said it has begun. */
    public int inWindow() {
        return inWindow;
    }

    /** Returns the heap that those calls hold. */
    public long bytesInWindow() {
        return bytesInWindow;
    }

    public boolean hasUnsent() {
        return !waiting.isEmpty() || !starved.isEmpty();
    }

    public boolean isIdle() {
        return callCount == 0;
    }

    /** Returns whether some one-way call may not have run yet. */
    boolean hasOneWay() {
        return oneWayCalls > 0 || (link != null && link.hasUnconfirmedCalls());
    }

    long callCount() {
        return callCount;
    }

    long callBytes() {
        return callBytes;
    }

    void count(int more, long moreBytes) {
        callCount += more;
        callBytes += moreBytes;
    }

    /** Returns whether the call that is being sent must leave the staging memory to others that have waited for it. */
    boolean hasEarlierStarved() {
        return !starved.isEmpty() && !feeding;
    }

    void add(ClientCall<?> call) {
        waiting.add(call.place);
        sendWaiting();
    }

    /** Sends what the window allows. A link calls it when it has connected. */
    public void sendWaiting() {
        if (sending || closed) {
            return;
        }
        sending = true;
        try {
            while (hasUnsent() && !awaitingRedial && advance()) {}
        } catch (OutOfMemoryError full) {
            retryLater();
        } finally {
            sending = false;
        }
    }

    private boolean advance() {
        if (link == null) {
            link = calls.carrier.open(this);
            openedAt = calls.now();
        }
        if (linkClosing) {
            failFast("the server is closing", false);
            return false;
        }
        int window = link.window();
        if (window == 0 && dialFailed && hasFailFastCalls()) {
            if (calls.now() - openedAt > PROMPT_DIAL_NANOS) {
                failFast(Objects.requireNonNullElse(lastBreak, "cannot connect"), false);
            } else {
                retryLater();
            }
        }
        dialFailed &= window == 0;
        if (window > 0 && link.isBlockedBy(abandoned.size(), abandoned.bytes())) {
            return tryReplace(link);
        }
        ClientCall<?> next = mayFeedStarved && !starved.isEmpty() ? starved.first() : waiting.first();
        if (next == null || inWindow + abandoned.size() >= window || oneWay != null) {
            return false;
        }
        if (calls.results.isBacklogged()) {
            retryLater();
            return false;
        }
        return send(link, next);
    }

    /** The server may never answer the abandoned calls, and only a new connection makes it take others. */
    private boolean tryReplace(ServerLink blocked) {
        if (!blocked.tryRetire(!sent.isEmpty())) {
            return false;
        }
        if (!sent.isEmpty()) {
            Ring<ClientCall<?>> left = new Ring<>();
            retired.put(blocked, left);
            for (ClientCall<?> call; (call = sent.first()) != null; ) {
                unlist(call);
                left.add(call.place);
            }
            link = null;
        }
        dropLink();
        return true;
    }

    private boolean send(ServerLink over, ClientCall<?> call) {
        if (call.deadline - calls.batch.recently() <= 0) {
            calls.timeOut(call);
            return true;
        }
        boolean wasStarved = starved.contains(call.place);
        feeding = wasStarved;
        // It counts as sent first, because a link may answer at once, and a sent call must never look unsent.
        sent.add(call.place);
        setInWindow(call, true);
        call.attempts++;
        call.deliveries++;
        try {
            if (!over.send(call)) {
                unsend(call);
                call.attempts--;
                return putBack(call, wasStarved);
            }
            oneWay = call.isOneWay() && !over.keepsOrder() ? call : null;
            if (wasStarved) {
                retryBackoff.reset();
            }
        } catch (OutOfMemoryError full) {
            calls.end(call, CallTable.NO_HEAP);
        } catch (IOException | RuntimeException failure) {
            unsend(call);
            calls.fail(call, reasonFor(failure), String.valueOf(failure.getMessage()), failure);
        }
        return true;
    }

    /** Returns whether the calls behind it may go on. */
    private boolean putBack(ClientCall<?> call, boolean wasStarved) {
        if (wasStarved) {
            starved.moveToFront(call.place);
            mayFeedStarved = !call.awaitsMemory();
        } else if (call.awaitsMemory() && !call.isOneWay()) {
            mayFeedStarved &= !starved.isEmpty();
            starved.add(call.place);
        } else {
            waiting.moveToFront(call.place);
        }
        if (call.awaitsMemory()) {
            retryLater();
        }
        return call.awaitsMemory() && !call.isOneWay();
    }

    private void unsend(ClientCall<?> call) {
        unlist(call);
        call.deliveries--;
    }

    private void unlist(ClientCall<?> call) {
        call.place.unlink();
        setInWindow(call, false);
        oneWay = call.equals(oneWay) ? null : oneWay;
    }

    private static Reason reasonFor(Exception failure) {
        if (failure instanceof StagingMemory.Exhausted) {
            return Reason.BUSY;
        }
        return failure instanceof RdsClosedException ? Reason.CLOSED : Reason.BAD_CALL;
    }

    /** Memory comes back from other threads and from any client in the JVM, and nothing announces it. */
    private void retryLater() {
        if (!retry.isPending()) {
            retry.queueAfter(retryBackoff.nextNanos());
        }
    }

    private void retry() {
        ClientCall<?> first = waiting.first();
        if (!starved.isEmpty() || (first != null && first.awaitsMemory())) {
            calls.shedMemoryFor(this);
            dropAbandoned();
        }
        onMemoryFreed();
        if (!hasUnsent()) {
            retryBackoff.reset();
        }
    }

    /** Called when one of its calls has freed staging memory. */
    public void onMemoryFreed() {
        mayFeedStarved = true;
        sendWaiting();
    }

    /** Calls that were given up keep their memory until they are answered, which may be never. */
    private void dropAbandoned() {
        if (link != null && abandoned.size() > 0 && sent.isEmpty() && staging.isUsed()) {
            dropLink();
        }
    }

    /** Frees what staging memory it can, if its server is stalled. */
    public void shedMemory() {
        dropAbandoned();
        if (staging.isUsed() && link != null && link.isStalled()) {
            link.shedMemory();
        }
    }

    /** Fails a call to make room for another server's, and returns false if it has none to spare. */
    boolean evictNewest(String problem) {
        ClientCall<?> newest = !waiting.isEmpty() ? waiting.last() : starved.last();
        newest = newest == null && link != null && link.isStalled() ? sent.last() : newest;
        if (newest != null) {
            calls.fail(newest, Reason.BUSY, problem + ", and this server had the most", null);
        }
        return newest != null;
    }

    /** Takes ownership of a reply from a link. Returns false, and drops the reply, if no call awaits it. */
    public boolean onReply(ServerLink from, TransportHeader header, ByteBuffer body, @Nullable OfferedReply fetched) {
        return onAnswer(from, header.xid(), new ClientCall.Reply(header, body, fetched));
    }

    /** Called when a link has discarded a reply. */
    public void onBadReply(ServerLink from, int xid, Reason reason, String problem) {
        onAnswer(from, xid, new ClientCall.Failure(reason, problem, null));
    }

    /** Called when a one-way call has been written to a link that sends no reply for it. */
    public void onWritten(ServerLink from, int xid) {
        onAnswer(from, xid, ClientCall.WRITTEN);
    }

    private boolean onAnswer(ServerLink from, int xid, ClientCall.Ending ending) {
        ClientCall<?> call = sentOver(from, xid);
        if (call != null) {
            unlist(call);
            redialBackoff.reset();
            lastBreak = null;
            calls.end(call, ending);
        } else if (from.equals(link)) {
            abandoned.remove(xid);
            onMemoryFreed();
        }
        return call != null;
    }

    /** Returns the call that awaits a reply on a link, if one does. */
    public @Nullable ClientCall<?> sentOver(ServerLink over, int xid) {
        ClientCall<?> call = calls.find(xid);
        Ring<ClientCall<?>> ring = over.equals(link) ? sent : retired.get(over);
        return call != null && ring != null && ring.contains(call.place) ? call : null;
    }

    /** Called when the server has begun a call that may take long. It then leaves the window. */
    public void onBegun(ClientCall<?> call) {
        setInWindow(call, false);
    }

    private void setInWindow(ClientCall<?> call, boolean now) {
        if (call.inWindow != now) {
            call.inWindow = now;
            inWindow += now ? 1 : -1;
            bytesInWindow += (now ? 1 : -1) * (call.ownBytes + call.itemBytes);
        }
    }

    /** Called when a sent call will get no reply. It may have run. */
    public void onLost(ClientCall<?> call, String problem) {
        unlist(call);
        if (call.procedure.isIdempotent()) {
            lastBreak = problem;
            call.revoke();
            add(call);
        } else {
            calls.fail(call, Reason.LOST, problem, null);
        }
    }

    /** Called when a sent call's latest attempt has not run and never will. The call waits again, until {@link #sendWaiting}. */
    public void onNotRun(ClientCall<?> call) {
        unsend(call);
        call.revoke();
        waiting.moveToFront(call.place);
    }

    /** As {@link #onNotRun}, for a call that has too little time left to be worth sending. */
    public void onTooLate(ClientCall<?> call) {
        unsend(call);
        call.revoke();
    }

    /** Called when a sent call's latest attempt was refused at a limit. */
    public void onBusy(ClientCall<?> call, String problem) {
        unsend(call);
        calls.fail(call, Reason.BUSY, problem, null);
    }

    /** Called when the server has said, at a time, that it is closing. Calls that had begun by then wait for the next server. */
    public void onServerClosing(long when) {
        lastBreak = "the server has closed";
        expectServer(when);
        unsent().forEach(call -> call.awaitsRestart |= call.deadline - call.timeoutNanos() - when <= 0);
    }

    /** Called when the port may be unbound only because its server was starting at a time. */
    public void expectServer(long when) {
        restartDeadline = when + RESTART_NANOS;
    }

    /** Called when nothing has the port. It fails the calls that do not wait for a server to return. */
    public void onUnreachable(String problem) {
        lastBreak = problem;
        boolean restarting = restartDeadline - calls.now() > 0;
        failAll(
                unsent(),
                call -> call.failsFast() || !(restarting || call.awaitsRestart || call.deliveries > 0),
                problem);
    }

    public boolean hasFailFastCalls() {
        return failFastCalls > 0;
    }

    /** Fails the calls that do not wait for a server that is down or closing, and with {@code sentToo}, those in flight. */
    public void failFast(String problem, boolean sentToo) {
        if (hasFailFastCalls()) {
            failAll(unsent(), ClientCall::failsFast, problem);
            failAll(sentToo ? sent() : List.of(), ClientCall::failsFast, problem);
        }
    }

    private void failAll(List<ClientCall<?>> some, Predicate<ClientCall<?>> which, String problem) {
        boolean wasSending = sending;
        sending = true; // Otherwise each call that ends would send one that is about to fail.
        try {
            for (ClientCall<?> call : some) {
                if (which.test(call)) {
                    giveUp(call);
                    calls.fail(call, call.deliveries == 0 ? Reason.UNREACHABLE : Reason.LOST, problem, null);
                }
            }
        } finally {
            sending = wasSending;
        }
    }

    private List<ClientCall<?>> unsent() {
        List<ClientCall<?>> all = starved.toList();
        all.addAll(waiting.toList());
        return all;
    }

    /** Handles an RPC message from a connection, and returns true, if it is one of a closing server's {@link LastWords}. */
    public boolean onClosingMessage(ServerLink from, ByteBuffer message) {
        Set<Integer> begun = LastWords.read(message);
        Integer xid = LastWords.turnedAway(message);
        // A call that is sent again must not seem to show that one-way calls before it have run.
        if (begun != null && !from.hasUnconfirmedCalls()) {
            onLastWords(from, begun);
        } else if (xid != null) {
            ClientCall<?> call = sentOver(from, xid);
            if (call != null) {
                onNotRun(call);
            } else if (from.equals(link)) {
                abandoned.remove(xid);
            }
            onClosing(from);
        }
        return begun != null || xid != null;
    }

    /** Called when a connection's server starts no more calls. Later ones wait until the connection has ended. */
    public void onClosing(ServerLink from) {
        linkClosing |= from.equals(link);
        lastBreak = "the server is closing";
        sendWaiting();
    }

    private void onLastWords(ServerLink from, Set<Integer> begun) {
        List<ClientCall<?>> unanswered = (from.equals(link) ? sent : retired.getOrDefault(from, new Ring<>())).toList();
        Collections.reverse(unanswered);
        unanswered.stream().filter(call -> !begun.contains(call.xid())).forEach(this::onNotRun);
        onServerClosing(calls.now());
        onClosed(from, "the server closed");
    }

    /** Called when a link has broken, or could not connect. */
    public void onClosed(ServerLink from, String reason) {
        if (!from.equals(link)) {
            dropRetired(from, "the connection broke: " + reason);
            sendWaiting();
            return;
        }
        if (linkClosing) {
            onServerClosing(calls.now());
        }
        boolean wasConnected = from.window() > 0;
        dialFailed = !wasConnected;
        String problem = (wasConnected ? "the connection broke: " : "cannot connect: ") + reason;
        dropLink();
        lastBreak = problem;
        awaitingRedial = true;
        try {
            if (!wasConnected) {
                onUnreachable(problem);
            }
            sent().forEach(call -> onLost(call, problem));
        } finally {
            awaitingRedial = hasUnsent();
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
            sent().forEach(call -> onLost(call, problem));
            List.copyOf(retired.keySet()).forEach(old -> dropRetired(old, problem));
        } finally {
            awaitingRedial = wasAwaiting;
        }
        sendWaiting();
    }

    void onAdmitted(ClientCall<?> call) {
        failFastCalls += call.failsFast() ? 1 : 0;
        oneWayCalls += call.isOneWay() ? 1 : 0;
    }

    /** Takes a call that is about to end out of the queue. One in flight is withdrawn if it can be. */
    void giveUp(ClientCall<?> call) {
        try {
            if (isSent(call) && link != null) {
                if (link.giveUp(call)) {
                    call.deliveries--;
                } else if (link.countsAbandoned()) {
                    abandoned.add(call);
                }
            } else if (!retired.isEmpty()) {
                for (Map.Entry<ServerLink, Ring<ClientCall<?>>> old : retired.entrySet()) {
                    call.deliveries -=
                            old.getValue().contains(call.place) && old.getKey().giveUp(call) ? 1 : 0;
                }
            }
        } catch (OutOfMemoryError full) {
            if (link != null && link.countsAbandoned()) {
                calls.recover();
            }
        }
        unlist(call);
    }

    void onEnded(ClientCall<?> call) {
        failFastCalls -= call.failsFast() ? 1 : 0;
        oneWayCalls -= call.isOneWay() ? 1 : 0;
        try {
            if (!retired.isEmpty()) {
                retired.keySet().stream()
                        .filter(old -> Objects.requireNonNull(retired.get(old)).isEmpty())
                        .toList()
                        .forEach(old -> dropRetired(old, ""));
            }
        } catch (OutOfMemoryError full) {
            calls.recover();
        }
        mayFeedStarved |=
                call.itemBytes > 0 || call.ownBytes > calls.carrier.profile().inlineBytes();
        sendWaiting();
    }

    private void dropRetired(ServerLink old, String problem) {
        Ring<ClientCall<?>> lost = retired.remove(old);
        if (lost != null) {
            old.close();
            lost.toList().forEach(call -> onLost(call, problem));
        }
    }

    /** Returns the likely cause of a call's timeout, to append to its message. */
    String explainDelay(ClientCall<?> call) {
        String trouble = lastBreak != null || link == null ? lastBreak : link.trouble();
        if (trouble != null) {
            return " (" + trouble + ")";
        }
        if (call.awaitsMemory()) {
            return " (no direct memory for its chunks; see -XX:MaxDirectMemorySize)";
        }
        if (!waiting.contains(call.place)) {
            return "";
        }
        return oneWay != null ? " (an earlier one-way call has not ended)" : " (no room to send it)";
    }

    private void dropLink() {
        ServerLink old = link;
        link = null;
        linkClosing = false;
        if (old != null) {
            old.close();
        }
        abandoned.clear();
    }

    /** Sends nothing more. */
    void stop() {
        closed = true;
    }

    void close() {
        stop();
        dropLink();
        retired.keySet().forEach(ServerLink::close);
        retired.clear();
    }
}
