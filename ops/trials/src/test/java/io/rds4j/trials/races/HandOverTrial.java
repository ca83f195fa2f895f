package io.rds4j.trials.races;

import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.Transport;
import java.net.InetAddress;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A caller and a worker share a transport, through the real {@link IoLoop} and its worker thread. */
class HandOverTrial {
    @ParameterizedTest
    @ValueSource(classes = {CallerPolls.class, CallerWaits.class, CallerPollsDuringAStop.class})
    void oneThreadPollsAtATimeAndNoArrivalIsMissed(Class<?> story) {
        Model.explore(story, 100);
    }

    /** With two threads and few steps, each place where the worker can cut in is tried. */
    public static final class CallerPolls {
        private final Wire wire = new Wire();

        @Operation
        public boolean run() {
            IoLoop reactor = wire.start();
            reactor.help();
            reactor.stop();
            return !wire.misused;
        }
    }

    /** The caller polls, finds nothing and parks. Whenever the datagram comes, somebody must read it. */
    public static final class CallerWaits {
        private final Wire wire = new Wire();

        @Operation
        public boolean run() throws InterruptedException {
            IoLoop reactor = wire.start();
            new Thread(wire::arrive).start();
            boolean ended = reactor.await(wire.readers, () -> wire.delivered, reactor.newSpinPolicy(), Model.never());
            reactor.stop();
            return ended && !wire.misused;
        }
    }

    /** The transport is freed as soon as the workers have stopped. */
    public static final class CallerPollsDuringAStop {
        private final Wire wire = new Wire();

        @Operation
        public boolean run() throws InterruptedException {
            IoLoop reactor = wire.start();
            Thread caller = new Thread(reactor::help);
            caller.start();
            reactor.stop();
            wire.close();
            caller.join();
            return !wire.misused;
        }
    }

    /** Carries one datagram, and notes if two threads are ever in it, or one is after its close. */
    private static final class Wire implements Transport {
        final WaitQueue readers = new WaitQueue();
        volatile boolean delivered;
        volatile boolean misused;

        private final IoLoop reactor = new IoLoop(new WorkQueue("unused", () -> 0), () -> 0, false);
        private final AtomicInteger users = new AtomicInteger();
        private final AtomicBoolean arrived = new AtomicBoolean();
        private final Semaphore signals = new Semaphore(0);

        IoLoop start() {
            reactor.lock().run(() -> reactor.startPoller(this, "worker", Deadlines.FOREVER));
            return reactor;
        }

        void arrive() {
            arrived.set(true);
            signals.release();
        }

        private void enter() {
            if (users.incrementAndGet() > 1) {
                misused = true;
            }
        }

        @Override
        public boolean poll() {
            enter();
            boolean any = arrived.getAndSet(false);
            if (any) {
                delivered = true;
                readers.wakeAll();
            }
            users.decrementAndGet();
            return any;
        }

        @Override
        public void await() {
            enter();
            signals.acquireUninterruptibly();
            users.decrementAndGet();
        }

        @Override
        public void wakeup() {
            signals.release();
        }

        @Override
        public void close() {
            enter();
        }

        @Override
        public TransportKind kind() {
            return TransportKind.TCP;
        }

        @Override
        public int nodePort() {
            return 1;
        }

        @Override
        public void listen(Acceptor acceptor) {}

        @Override
        public Link connect(InetAddress remote, int nodePort, int typeOfService, LinkHandler handler) {
            throw new UnsupportedOperationException();
        }
    }
}
