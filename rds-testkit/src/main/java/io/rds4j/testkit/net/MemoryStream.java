package io.rds4j.testkit.net;

import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.transport.stream.ByteStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One end of a stream in memory. The network's lock guards it, and is not held while its listener runs. */
final class MemoryStream implements ByteStream {
    private enum State {
        /** The dial has not reached the other host. */
        DIALLING,
        REFUSED,
        /** The other end exists, and the listener has not been told yet. */
        ANSWERED,
        OPEN,
        CLOSED
    }

    private final StreamNetwork network;
    private final MemoryTransport owner;
    private final InetSocketAddress local;
    private final InetSocketAddress remote;
    private final Pipe in;
    private final Pipe out;
    private @Nullable MemoryStream other;
    private @Nullable Listener listener;

    /** Null until it is accepted. */
    private volatile @Nullable MemoryPoller poller;

    /** Whether it has reported a failure, and only waits to be closed. */
    private boolean failed;

    private State state = State.DIALLING;
    private boolean reading = true;
    private boolean wantsWritable;
    private boolean pollScheduled;

    MemoryStream(MemoryTransport owner, InetSocketAddress local, InetSocketAddress remote, Pipe in, Pipe out) {
        this.network = owner.network;
        this.owner = owner;
        this.local = local;
        this.remote = remote;
        this.in = in;
        this.out = out;
    }

    private interface Report {
        void to(Listener listener) throws IOException;
    }

    /** Notifies the listener of what is ready, and returns whether anything was. */
    boolean poll() {
        Listener to = listener;
        if (to == null || failed) {
            return false;
        }
        try {
            boolean arrived = deliver(to, network.lock.get(this::takeArrival));
            return deliver(to, network.lock.get(this::takeWritable)) || arrived;
        } catch (IOException | RuntimeException failure) {
            failed = true;
            to.onFailed(UnexpectedFailure.wrap(failure));
            return true;
        }
    }

    /** Returns how long it is until delayed bytes can be read. Needs the network's lock. */
    long nanosUntilReadable() {
        boolean wanted = state == State.OPEN && reading && !failed && network.isOpen(remote, local);
        return wanted ? in.nanosUntilReadable(network.now()) : Long.MAX_VALUE;
    }

    private static boolean deliver(Listener to, @Nullable Report report) throws IOException {
        if (report != null) {
            report.to(to);
        }
        return report != null;
    }

    private @Nullable Report takeArrival() {
        if (state == State.DIALLING && network.isOpen(local, remote)) {
            MemoryTransport target = network.listenerAt(remote);
            other = target == null ? null : answer(target);
            state = target == null ? State.REFUSED : State.ANSWERED;
        }
        boolean reachable = network.isOpen(remote, local);
        if (state == State.REFUSED && reachable) {
            return to -> to.onFailed(new ConnectException("Connection refused"));
        }
        if (state == State.ANSWERED && reachable) {
            state = State.OPEN;
            return Listener::onConnected;
        }
        if (state == State.OPEN && (pollScheduled || (reading && reachable && in.isReadable(network.now())))) {
            pollScheduled = false;
            return Listener::onReadable;
        }
        return null;
    }

    private @Nullable Report takeWritable() {
        if (state == State.OPEN && wantsWritable && out.hasCapacity()) {
            wantsWritable = false;
            return Listener::onWritable;
        }
        return null;
    }

    private MemoryStream answer(MemoryTransport target) {
        MemoryStream accepted = new MemoryStream(target, remote, local, out, in);
        accepted.other = this;
        accepted.state = State.ANSWERED;
        target.onDialled(accepted);
        return accepted;
    }

    /** Resets both ends once this many more bytes have been written here. */
    void cutAfter(long bytes) {
        out.uncut = bytes;
        if (bytes == 0) {
            cut();
        }
    }

    private void cut() {
        in.dropInFlight(network.now(), !network.isOpen(remote, local));
        in.end(Pipe.End.RESET, network.due(remote, local));
        out.end(Pipe.End.RESET, network.due(local, remote));
        wakeup();
        wakeOther();
    }

    void joinPoller(@Nullable MemoryPoller next) {
        MemoryPoller old = poller;
        if (old != null) {
            old.streams.remove(this);
        }
        if (next != null) {
            poller = next;
            next.streams.add(this);
            next.wakeup();
        }
    }

    void wakeup() {
        MemoryPoller current = poller;
        if (current != null) {
            current.wakeup();
        }
    }

    @Override
    public IoLoop loop() {
        return Objects.requireNonNull(poller).loop;
    }

    @Override
    public boolean moveTo(IoLoop loop) {
        joinPoller(MemoryPoller.of(loop, network));
        return true;
    }

    @Override
    public void setListener(Listener given) {
        listener = given;
        wakeup();
    }

    @Override
    public InetSocketAddress local() {
        return local;
    }

    @Override
    public InetSocketAddress remote() {
        return remote;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        network.lock.lock();
        try {
            if (!network.isOpen(remote, local)) {
                return 0;
            }
            wakeOther();
            return switch (in.arrivedEnd(network.now())) {
                case RESET -> throw new SocketException("Connection reset");
                case CLOSED -> -1;
                case NONE -> in.read(into, Math.min(into.remaining(), network.conditions.readBytes()), network.now());
            };
        } finally {
            network.lock.unlock();
        }
    }

    @Override
    public void write(ByteBuffer bytes) {
        network.lock.run(() -> {
            out.write(bytes, network.due(local, remote));
            if (out.uncut == 0 && !out.hasEnded()) {
                cut();
            }
            wantsWritable |= bytes.hasRemaining();
            wakeOther();
        });
    }

    @Override
    public void setReading(boolean wanted) {
        network.lock.run(() -> reading = wanted);
        wakeup();
    }

    @Override
    public void schedule() {
        network.lock.run(() -> pollScheduled = true);
        wakeup();
    }

    @Override
    public void shutdownOutput() {
        network.lock.run(() -> {
            out.end(Pipe.End.CLOSED, network.due(local, remote));
            wakeOther();
        });
    }

    @Override
    public void close(boolean graceful) {
        listener = null;
        network.lock.run(() -> {
            state = State.CLOSED;
            if (!graceful) {
                out.dropInFlight(network.now(), !network.isOpen(local, remote));
            }
            out.end(graceful ? Pipe.End.CLOSED : Pipe.End.RESET, network.due(local, remote));
            owner.onClosed(this);
            joinPoller(null);
            wakeOther();
        });
    }

    private void wakeOther() {
        if (other != null) {
            other.wakeup();
        }
    }
}
