package io.rds4j.ib.transport;

import io.rds4j.TransportKind;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.LoopTask;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkDetails;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.RdmaChannel;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.transport.onesided.OneSidedOperations;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.RejectedException;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * One queue pair. A failure is only recorded, and {@link #poll} alone reports it.
 * So nothing is freed under a handler that is still reading a frame.
 *
 * <p>A busy link is polled again and again, as a task of its loop. An idle one arms its completion queue, and costs nothing until
 * the device reports it. Connection events come under the control lock. A link is on the control loop before it opens and
 * after it closes, and in between those events only note a failure.
 */
final class IbLink extends LoopTask implements Link, CmEndpoint.Handler, OneSidedOperations.Owner {
    static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** A link is polled this often in vain before it asks for an event, which costs an interrupt and system calls. */
    private static final int IDLE_POLLS = 16;

    // How long a peer that finds no receive waits. The long delay keeps a held-back peer from flooding the network.
    private static final int RNR_MICROS = 320;
    private static final int PAUSED_RNR_MICROS = 10_000;

    private enum State {
        DIALLING,
        ACCEPTING,
        OPEN,
        /** The handler has heard {@code onClosed}. */
        BROKEN,
        /** Closed, but waiting for posted SENDs. */
        LINGERING,
        CLOSED
    }

    private final IbTransport transport;
    private final InetAddress remote;
    private final int typeOfService;
    private final KernelConnectRules kernelRules;
    private final CompletionReader reader;
    private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();
    private volatile State state;
    private @Nullable CmEndpoint endpoint;
    private volatile @Nullable LinkQueues queues;
    private @Nullable LinkHandler handler;

    /** Null if it was accepted. */
    private @Nullable LinkDial dial;

    private boolean reading = true;

    /**
     * The queue pair failed by no fault of a request of ours, as when it refuses a peer's access. Our disconnect could overtake that
     * refusal and hide it, so the peer gets the linger time to disconnect first.
     */
    private volatile boolean awaitsDisconnect;

    private int idlePolls;
    private long lingerDeadlineNanos;

    /** Whether something has happened since the last poll began, so that a new spell of polling must begin. */
    private volatile boolean woken;

    private IbLink(IbTransport transport, InetAddress remote, int typeOfService, State state) {
        super(transport.control());
        this.typeOfService = typeOfService;
        this.transport = transport;
        this.remote = remote;
        this.state = state;
        kernelRules = new KernelConnectRules(transport.races, remote, typeOfService);
        reader = new CompletionReader(this, transport.calls);
    }

    static IbLink dial(IbTransport transport, InetAddress remote, int nodePort, int typeOfService, LinkHandler handler)
            throws IOException {
        IbLink link = new IbLink(transport, remote, typeOfService, State.DIALLING);
        link.handler = handler;
        link.kernelRules.onDialling(nodePort);
        link.dial = new LinkDial(link, transport.device(), nodePort, handler.secret());
        link.dial.start();
        return link;
    }

    /** Takes over the endpoint for the link's own queue pair, whose route is being found. */
    void adopt(CmEndpoint resolving) {
        endpoint = resolving;
    }

    /** Takes a step unless the dial has ended. Whatever it throws ends the dial. */
    void continueDial(LinkDial.Step step) {
        if (state == State.DIALLING && failure.get() == null) {
            try {
                step.run();
            } catch (IOException | RuntimeException | Error cause) {
                onFailed(UnexpectedFailure.wrap(cause));
            }
        }
    }

    /** Accepts a request. The core hears of the link once it works. A failure closes the endpoint. */
    static IbLink accept(IbTransport transport, CmEndpoint endpoint, int typeOfService, byte[] answer)
            throws IOException {
        IbLink link = new IbLink(transport, endpoint.remoteAddress(), typeOfService, State.ACCEPTING);
        link.endpoint = endpoint;
        LinkQueues opened = transport.openQueues(endpoint, link);
        link.queues = opened;
        link.kernelRules.onAccepted();
        try {
            opened.completions().arm();
            endpoint.accept(answer, link);
        } catch (IOException | RuntimeException | Error cause) {
            link.free();
            throw UnexpectedFailure.wrap(cause);
        }
        return link;
    }

    @Override
    public void setHandler(LinkHandler next) {
        handler = next;
    }

    @Override
    public boolean moveTo(IoLoop next) {
        setLoop(next);
        return true;
    }

    @Override
    public TransportKind kind() {
        return TransportKind.IB;
    }

    @Override
    public InetAddress localAddress() {
        return transport.address();
    }

    @Override
    public InetAddress remoteAddress() {
        return remote;
    }

    @Override
    public LinkDetails details() {
        return Objects.requireNonNull(queues).details();
    }

    @Override
    public void onResolved() {
        kernelRules.whenRequestAllowed(this::request);
    }

    private void request() {
        if (queues == null) {
            continueDial(() -> {
                CmEndpoint resolved = Objects.requireNonNull(endpoint);
                queues = transport.openQueues(resolved, this);
                resolved.connect(Objects.requireNonNull(dial).request());
            });
        }
    }

    @Override
    public void onEstablished(byte[] privateData) {
        if (state == State.DIALLING) {
            try {
                PrivateData.checkAnswer(localAddress(), privateData);
            } catch (ProtocolViolation violation) {
                onFailed(violation);
                return;
            }
            open();
        } else {
            openIfAccepting();
        }
    }

    private void open() {
        state = State.OPEN;
        pollSoon();
        setRnrDelay();
        if (handler == null) {
            try {
                handler = transport.offer(this);
            } finally {
                if (handler == null) {
                    close(false); // Nobody else has it to close.
                }
            }
        }
        if (state == State.OPEN) {
            handler.onConnected();
        }
    }

    @Override
    public void onDisconnected() {
        awaitsDisconnect = false;
        onFailed(new EOFException("the peer closed the connection"));
    }

    /** The device may tell of it by an event or by flushed requests, in either order. */
    void onQueuePairFailed(String reason) {
        if (failure.get() == null) {
            awaitsDisconnect = true;
        }
        onFailed(new IOException(reason));
    }

    /** Any thread may call this. The first cause is the one reported. */
    @Override
    public void onFailed(IOException cause) {
        if (cause instanceof RejectedException rejection
                && rejection.reason() == RejectedException.BY_APPLICATION
                && state == State.DIALLING) {
            continueDial(() -> Objects.requireNonNull(dial).onRejected(rejection));
        } else if (failure.compareAndSet(null, cause)) {
            pollSoon();
        }
    }

    @Override
    public void write(ByteBuffer frames) {
        LinkQueues open = queues;
        if (open != null && failure.get() == null) {
            try {
                open.sends().write(frames);
            } catch (IOException cause) {
                onFailed(cause);
            } catch (RuntimeException | Error unexpected) {
                // Frames may be taken and not posted. If the link lived on, the next ack would cover them.
                onFailed(UnexpectedFailure.wrap(unexpected));
            }
        }
    }

    @Override
    public RdmaChannel rdma() {
        return Objects.requireNonNull(queues).oneSided();
    }

    @Override
    public void pollSoon() {
        woken = true;
        schedule();
    }

    @Override
    public int typeOfService() {
        return typeOfService;
    }

    @Override
    public void onRds4jPeer(int agreed) {
        kernelRules.onHello(Objects.requireNonNull(queues).sends());
    }

    @Override
    public void setReading(boolean newReading) {
        if (reading != newReading) {
            reading = newReading;
            if (state == State.OPEN) {
                setRnrDelay();
                // Not reposted here: the caller may be reading a frame that lies in a spent block.
                pollSoon();
            }
        }
    }

    private void setRnrDelay() {
        try {
            LinkQueues open = Objects.requireNonNull(queues);
            if (!open.queuePair().setRnrDelay(reading ? RNR_MICROS : PAUSED_RNR_MICROS)) {
                // The device keeps a delay of its own, which can be 655 ms, so the peer must seldom find no receive.
                open.receives().stayDeep();
            }
        } catch (IOException | RuntimeException | Error cause) {
            onFailed(UnexpectedFailure.wrap(cause));
        }
    }

    @Override
    public void readRemaining() {
        LinkQueues open = queues;
        if (state == State.OPEN && open != null && !reader.isDraining()) {
            reader.drainAll(open);
            pollSoon();
        }
    }

    @Override
    public void close(boolean graceful) {
        if (state != State.LINGERING && state != State.CLOSED) {
            state = graceful && state == State.OPEN ? State.LINGERING : State.CLOSED;
            lingerDeadlineNanos = transport.nanoTime() + LINGER_NANOS;
            setLoop(transport.control());
            transport.retire(this);
        }
    }

    @Override
    protected boolean run() {
        if (woken) {
            woken = false;
            idlePolls = 0;
        }
        try {
            boolean worked = poll();
            if (state == State.LINGERING && (worked || failure.get() != null)) {
                transport.reviewRetired();
            }
            return worked;
        } finally {
            // One empty poll follows the arming, since completions that were already queued raise no event.
            if (idlePolls <= IDLE_POLLS && isPolled()) {
                schedule();
            }
        }
    }

    /** Handles a bounded number of completions, and returns whether there was anything to do. */
    boolean poll() {
        boolean worked = false;
        LinkQueues open = queues;
        // Read first: what a peer sent before it disconnected is in the queue by the time that is known.
        boolean failed = failure.get() != null;
        if (open != null && isPolled()) {
            worked = failed ? reader.drainAll(open) : reader.drainSome(open);
            worked |= open.oneSided().report();
        }
        if (failed) {
            return report() || worked;
        }
        if (state == State.OPEN && reader.takeWritable()) {
            Objects.requireNonNull(handler).onWritable();
            worked = true;
        }
        idlePolls = worked ? 0 : idlePolls + 1;
        if (idlePolls == IDLE_POLLS && open != null && isPolled()) {
            try {
                transport.calls.polls.increment();
                open.sends().releaseSpares();
                open.completions().arm();
            } catch (IOException | RuntimeException | Error cause) {
                onFailed(UnexpectedFailure.wrap(cause));
            }
        }
        return worked;
    }

    /** Returns whether this is its queue pair or its completion queue. */
    @SuppressWarnings("ReferenceEquality") // An event names its subject by identity.
    boolean owns(@Nullable Object queue) {
        LinkQueues open = queues;
        return open != null && (open.queuePair() == queue || open.completions() == queue);
    }

    /** Returns whether it has finished its handshake with an rds4j node. */
    boolean hasReceivedHello() {
        return kernelRules.hasReceivedHello();
    }

    boolean isPolled() {
        return state == State.OPEN || state == State.ACCEPTING || (state == State.LINGERING && failure.get() == null);
    }

    private boolean report() {
        if (state == State.ACCEPTING) {
            close(false);
            return true;
        }
        if (state == State.DIALLING || state == State.OPEN) {
            state = State.BROKEN;
            Objects.requireNonNull(handler).onClosed(Objects.requireNonNull(failure.get()));
            return true;
        }
        return false;
    }

    boolean isOpen() {
        return state == State.OPEN;
    }

    /** Returns whether spent receives should be posted again. */
    boolean wantsReceives() {
        return reading && state == State.OPEN && failure.get() == null;
    }

    LinkHandler handler() {
        return Objects.requireNonNull(handler);
    }

    /** Opens an accepted link. Its first receive may complete before RDMA-CM reports the connection. */
    void openIfAccepting() {
        if (state == State.ACCEPTING) {
            open();
        }
    }

    /** One of our own work requests failed, so there is no NAK to the peer to wait for. */
    void onRequestFailed(String reason) {
        awaitsDisconnect = false;
        onFailed(new IOException(reason));
    }

    /** Fails the link with a cause that replaces any known one, because it happened earlier in the stream. */
    void replaceFailure(IOException cause) {
        failure.set(cause);
        pollSoon();
    }

    /** Returns whether a closed link has nothing left to wait for. */
    boolean mayBeFreed(long nowNanos) {
        LinkQueues open = queues;
        boolean sending = state != State.CLOSED
                && open != null
                && failure.get() == null
                && !open.sends().isDrained();
        return !(sending || awaitsDisconnect) || nowNanos - lingerDeadlineNanos >= 0;
    }

    void free() {
        state = State.CLOSED;
        if (dial != null) {
            dial.close();
        }
        closeQueuePair();
        reader.discardPartialFrame();
        kernelRules.release();
    }

    void closeQueuePair() {
        if (endpoint != null) {
            endpoint.close();
            endpoint = null;
        }
        LinkQueues open = queues;
        queues = null;
        if (open != null) {
            open.close();
        }
    }
}
