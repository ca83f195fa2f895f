package io.rds4j.rpc.server;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.WaitQueue;
import io.rds4j.core.concurrent.WorkQueue.Work;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.IncomingCall;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.message.CallHeader.Target;
import io.rds4j.rpc.support.MemoryLimits;
import java.nio.ByteBuffer;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Takes a carrier's messages, turns away what is malformed or too much, and has the rest run. Thread-safe. */
public final class Service {
    private static final Logger LOG = LoggerFactory.getLogger(Service.class);
    private static final long LINGER_NANOS = TimeUnit.SECONDS.toNanos(2);

    final Catalogue catalogue;
    final int credits;
    final Workers workers;

    private final ServerCarrier carrier;
    private final ChunkLimits limits;
    private final int maxCalls;

    /** For the inline bytes of calls that run or wait to. */
    private final long mostHeldBytes;

    private final AtomicInteger heldCalls = new AtomicInteger();
    private final AtomicLong heldBytes = new AtomicLong();
    private final AtomicBoolean closing = new AtomicBoolean();
    private final WaitQueue closers = new WaitQueue();

    private Service(ServerCarrier carrier, Catalogue catalogue, ServerLimits settings) {
        this.carrier = carrier;
        this.catalogue = catalogue;
        credits = carrier.credits();
        limits = carrier.limits();
        maxCalls = settings.maxCalls();
        mostHeldBytes = MemoryLimits.forInlineCalls(limits.threshold() == 0 ? limits.maxMessage() : 0);
        workers = new Workers(settings);
    }

    public static Service start(ServerCarrier carrier, Catalogue catalogue, ServerLimits settings) {
        Service service = new Service(carrier, catalogue, settings);
        carrier.start(service);
        return service;
    }

    /** Keeps a message and has it answered. It issues no RDMA, runs no user's code and does not wait. */
    public void submit(ByteBuffer message, Inbound inbound) {
        Exchange exchange = accept(message, inbound);
        if (exchange != null) {
            workers.submit(exchange);
        }
    }

    /** As {@link #submit}, but a call that is likely to be quick is returned, for the caller to run itself. */
    public @Nullable Runnable submitUnlessQuick(ByteBuffer message, Inbound inbound) {
        Exchange exchange = accept(message, inbound);
        if (exchange == null) {
            return null;
        }
        try {
            if (!exchange.needsReads() && catalogue.isQuick(Target.peek(message))) {
                return () -> workers.runHere(exchange);
            }
        } catch (OutOfMemoryError full) {
            // It is counted, so it must go on to an end.
        }
        workers.submit(exchange);
        return null;
    }

    /** Returns the procedure that an RPC message would call, if the server has it. */
    public @Nullable Procedure<?, ?> procedureOf(ByteBuffer rpc) {
        return catalogue.procedure(Target.peek(rpc));
    }

    /** Ends those of a {@linkplain Inbound#client client}'s calls that wait and are no longer wanted. */
    public void dropUnwanted(Object client) {
        workers.dropUnwanted(client);
    }

    /** Makes an action that runs whenever it has been queued, and again if it finds the heap full. */
    public Work newWork(Runnable action) {
        return workers.newWork(action);
    }

    private @Nullable Exchange accept(ByteBuffer message, Inbound inbound) {
        int bytes = message.capacity();
        CallMemory memory = new CallMemory(inbound);
        IncomingCall call;
        try {
            call = IncomingCall.accept(message, limits, memory);
        } catch (ChunkException bad) {
            reject(inbound, bad);
            return null;
        }
        Exchange exchange = new Exchange(this, inbound, call, memory, bytes);
        // It is counted first, so that a close either waits for it or is seen by it.
        int count = heldCalls.incrementAndGet();
        boolean tooMuch = heldBytes.addAndGet(bytes) > mostHeldBytes || count > maxCalls;
        boolean closed = closing.get();
        if (!closed && !tooMuch) {
            return exchange;
        }
        release(bytes);
        if (closed) {
            inbound.drop();
        } else {
            LOG.debug("{} is at its limit of calls, and refused one from {}", carrier.address(), inbound.source());
            inbound.refuse();
        }
        return null;
    }

    void reject(Inbound inbound, ChunkException bad) {
        LOG.debug("A message from {} was rejected: {}", inbound.source(), bad.getMessage());
        TransportHeader answer = bad.answer(credits);
        if (answer == null) {
            inbound.drop();
        } else {
            inbound.reply(bytesOf(answer));
        }
    }

    static ByteBuffer bytesOf(TransportHeader header) {
        ByteBuffer message = ByteBuffer.allocate(header.length());
        header.write(message);
        return message.flip();
    }

    /** Returns whether calls that come now are dropped. */
    public boolean isClosing() {
        return closing.get();
    }

    void release(int bytes) {
        heldBytes.addAndGet(-bytes);
        if (heldCalls.decrementAndGet() == 0 && closing.get()) {
            closers.wakeAll();
        }
    }

    public void close() {
        if (!closing.getAndSet(true)) {
            long deadline = Deadlines.after(LINGER_NANOS);
            try {
                closers.await(() -> heldCalls.get() == 0, deadline);
            } catch (InterruptedException endsTheWait) {
                Thread.currentThread().interrupt();
            }
            carrier.close(deadline);
            workers.close();
        }
    }
}
