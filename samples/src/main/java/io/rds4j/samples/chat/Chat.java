package io.rds4j.samples.chat;

import io.rds4j.Delivery;
import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.samples.chat.ChatMessage.Kind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;

/** One member of a chat. One thread drives it, and any may call {@link #wakeup}. Closing the node is the caller's job. */
public final class Chat {
    /** The longest single wait, after which timeouts and a request to stop are checked. All else wakes the selector. */
    static final Duration TICK = Duration.ofMillis(250);

    private static final Duration REPORT_INTERVAL = Duration.ofSeconds(1);
    private static final Duration STALL_TIME = Duration.ofSeconds(3);
    private static final Duration GOODBYE_TIME = Duration.ofSeconds(2);
    private static final int RECEIVE_LIMIT_BYTES = 512 << 10;
    private static final int DATAGRAMS_PER_POLL = 256;

    private final String session = Long.toHexString(ThreadLocalRandom.current().nextLong());
    private final ByteBuffer buffer = ByteBuffer.allocate(RdsSocket.MAX_RECEIVE_BYTES);
    private final Map<NodeAddress, PeerEvent> events = new ConcurrentHashMap<>();
    private final RdsSocket socket;
    private final RdsSelector selector;
    private final String nick;
    private final Duration memberTimeout;
    private final Display display;
    private final Roster roster;
    private final Outbox outbox;
    private String room;
    private boolean answered;
    private boolean rejected;
    private boolean leaving;
    private long malformed;
    private long reportedAt = System.nanoTime();

    /**
     * Makes a member that is alone so far. Its nickname and room must be {@linkplain Text#isName names}.
     *
     * @param memberTimeout how long another member may be unreachable before it counts as having left
     */
    public Chat(RdsNode node, RdsSocket socket, String nick, String room, Duration memberTimeout, Display display)
            throws RdsException {
        this.socket = socket;
        this.nick = nick;
        this.room = room;
        this.memberTimeout = memberTimeout;
        this.display = display;
        roster = new Roster(nick, display);
        outbox = new Outbox(socket, this::wakeup);
        socket.setReceiveLimit(RECEIVE_LIMIT_BYTES);
        selector = node.openSelector();
        selector.register(socket, RdsSelector.Interest.READ);
        node.addPeerListener(event -> {
            if (event.kind() != PeerEvent.Kind.UP && event.kind() != PeerEvent.Kind.ADDRESS_LOST) {
                events.put(event.peer().address(), event);
                wakeup();
            }
        });
    }

    /**
     * Sends a hello to some members, and waits until one replies with the member list. Returns false on a timeout or a
     * stop.
     */
    public boolean enter(List<RdsAddress> peers, BooleanSupplier stop) throws IOException {
        List<CompletableFuture<Delivery>> receipts = new ArrayList<>();
        for (RdsAddress peer : peers) {
            receipts.add(socket.sendWithReceipt(controlMessage(Kind.HELLO).encode(), peer));
            var unused = receipts.get(receipts.size() - 1).thenRun(this::wakeup);
        }
        for (long start = System.nanoTime(); !answered && !peers.isEmpty(); poll(TICK)) {
            if (rejected) {
                throw new IOException("the chat is full, with " + (Roster.MAX_OTHERS + 1) + " members");
            }
            if (receipts.stream().allMatch(receipt -> receipt.getNow(Delivery.UNKNOWN) == Delivery.NO_SUCH_PORT)) {
                throw new IOException("no chat at " + peers.get(0) + ": the node has no such port");
            }
            if (stop.getAsBoolean() || hasPassed(memberTimeout, start)) {
                return false;
            }
        }
        return true;
    }

    /** Waits at most this long for datagrams and peer events, and handles them. */
    public void poll(Duration wait) throws IOException {
        selector.select(wait, (ready, interests) -> {});
        List<PeerEvent> peerEvents = List.copyOf(events.values());
        // Handle peer events only after all queued datagrams. Otherwise a member that said goodbye would first show as
        // unreachable.
        if (receiveSome()) {
            for (PeerEvent event : peerEvents) {
                events.remove(event.peer().address(), event);
                roster.onEvent(event);
            }
            review();
        }
        if (hasPassed(REPORT_INTERVAL, reportedAt)) {
            reportedAt = System.nanoTime();
            outbox.report(display);
        }
    }

    Duration memberTimeout() {
        return memberTimeout;
    }

    /** Ends the wait of the current or the next poll. */
    public void wakeup() {
        selector.wakeup();
    }

    /** Sends a line to the room. Returns false if nobody else is there. */
    public boolean say(String text) throws IOException {
        List<Member> audience =
                roster.all().stream().filter(member -> member.mayBeIn(room)).toList();
        send(new ChatMessage(Kind.SAY, session, nick, room, text), audience);
        return !audience.isEmpty();
    }

    /** Moves to another room, which must be a {@linkplain Text#isName name}. */
    public void join(String other) {
        room = other;
        roster.all().forEach(this::sendHello);
        display.show("* you are in " + room);
    }

    /** Shows every member. */
    public void who() {
        display.show("* you are " + nick + " in " + room + ", at " + socket.localAddress());
        roster.show();
    }

    /** Goes on chatting until every line has arrived or has failed, or the time is up. */
    public void awaitReceipts(Duration limit, BooleanSupplier stop) throws IOException {
        for (long start = System.nanoTime();
                outbox.pending() > 0 && !hasPassed(limit, start) && !stop.getAsBoolean(); ) {
            poll(TICK);
        }
    }

    /**
     * Waits up to the linger for the lines on their way, says goodbye and closes the socket.
     *
     * @return how often, since the start, a line may not have reached a member
     */
    public long leave(Duration linger) throws IOException {
        awaitReceipts(linger, () -> false);
        leaving = true;
        send(
                controlMessage(Kind.BYE),
                roster.all().stream().filter(member -> !member.unreachable).toList());
        roster.all().stream().filter(member -> member.unreachable).forEach(this::sendHello);
        awaitReceipts(GOODBYE_TIME, () -> false);
        // Show the queued lines, since their senders have been told that they were delivered.
        socket.shutdownInput(Duration.ZERO);
        while (!receiveSome()) {}
        socket.close(Duration.ZERO);
        while (outbox.pending() > 0) {
            selector.select(TICK, (ready, interests) -> {}); // The last receipts are on their way.
        }
        return outbox.report(display);
    }

    /**
     * Sends to each member, and waits briefly for any whose queue is full. It does not wait again for a member that has
     * stalled.
     */
    private void send(ChatMessage message, List<Member> audience) throws IOException {
        List<Member> waiting = new ArrayList<>(audience);
        for (long start = System.nanoTime(); ; poll(TICK)) {
            for (Member member : List.copyOf(waiting)) {
                boolean present = roster.find(member.address) == member;
                if (present && outbox.offerAndFollow(member, message)) {
                    member.stalled = false;
                    waiting.remove(member);
                } else if (!present || member.stalled || hasPassed(STALL_TIME, start)) {
                    member.stalled = true;
                    outbox.lose(member.label, message);
                    waiting.remove(member);
                }
            }
            if (waiting.isEmpty()) {
                return;
            }
            socket.onReady(RdsSelector.Interest.WRITE, this::wakeup);
        }
    }

    /** Returns whether it emptied the queue. */
    private boolean receiveSome() throws RdsException {
        for (int i = 0; i < DATAGRAMS_PER_POLL; i++) {
            RdsAddress source = socket.tryReceive(buffer.clear());
            if (source == null) {
                return true;
            }
            ChatMessage message = ChatMessage.parse(buffer.flip());
            if (message != null) {
                handle(source, message);
            } else if (Long.toString(++malformed).matches("10*")) {
                display.warn("ignored a malformed datagram from " + source + " (" + malformed + " so far)");
            }
        }
        return false;
    }

    private void handle(RdsAddress source, ChatMessage message) throws RdsException {
        if (message.session().equals(session)) {
            return; // Our own hello, sent to an alias of our address.
        }
        if (message.kind() == Kind.BYE || message.kind() == Kind.FULL) {
            rejected |= message.kind() == Kind.FULL;
            Member member = roster.find(source);
            if (member != null) {
                drop(member, message.kind() == Kind.BYE ? "" : " (it has no room for us)");
            }
            return;
        }
        Member member = roster.findOrAdd(source);
        if (member == null) {
            var unused = outbox.offer(source, new ChatMessage(Kind.FULL, session, nick, room, ""));
            return;
        }
        roster.onMessage(member, message);
        if (message.kind() == Kind.SAY) {
            if (message.room().equals(room)) {
                display.show("[" + room + "] <" + member.label + "> " + Text.printable(message.body()));
            }
            return;
        }
        answered = true;
        for (String address : message.body().split(" ", Roster.MAX_OTHERS + 1)) {
            meet(address);
        }
        if (message.kind() == Kind.HELLO) {
            member.needsHello = outbox.offer(source, controlMessage(Kind.HERE)) == null;
        }
    }

    private void meet(String listed) {
        try {
            RdsAddress address = socket.sourceOf(RdsAddress.parse(listed));
            Member member = address.equals(socket.localAddress()) ? null : roster.findOrAdd(address);
            if (member != null && member.last == null && member.needsHello) {
                sendHello(member);
            }
        } catch (InvalidAddressException malformed) {
            // The list is empty or malformed.
        }
    }

    private void review() throws RdsException {
        for (Member member : roster.all()) {
            if (member.unconfirmed && hasPassed(memberTimeout, member.unconfirmedSince)) {
                drop(member, " (no answer)");
                if (member.last != null) {
                    sendHello(member); // This hello stays queued, and reaches the member if it returns.
                }
            } else if (member.needsHello) {
                sendHello(member);
            }
        }
    }

    private void drop(Member member, String how) throws RdsException {
        roster.remove(member, how);
        socket.cancelSentTo(member.address);
    }

    private void sendHello(Member member) {
        member.needsHello = outbox.offer(member.address, controlMessage(Kind.HELLO)) == null;
    }

    /** Returns a BYE in place of any other kind once we are leaving. */
    private ChatMessage controlMessage(Kind kind) {
        return new ChatMessage(leaving ? Kind.BYE : kind, session, nick, room, leaving ? "" : roster.addresses());
    }

    private static boolean hasPassed(Duration time, long since) {
        return System.nanoTime() - since >= time.toNanos();
    }
}
