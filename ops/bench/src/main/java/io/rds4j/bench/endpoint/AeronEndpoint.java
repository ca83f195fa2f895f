package io.rds4j.bench.endpoint;

import io.aeron.Aeron;
import io.aeron.ExclusivePublication;
import io.aeron.FragmentAssembler;
import io.aeron.Publication;
import io.aeron.Subscription;
import io.aeron.driver.MediaDriver;
import io.aeron.driver.ThreadingMode;
import io.aeron.logbuffer.Header;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.AgentInvoker;
import org.agrona.concurrent.BackoffIdleStrategy;
import org.agrona.concurrent.BusySpinIdleStrategy;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Aeron over UDP, with an embedded driver and an exclusive publication. Backing off, the driver has one shared thread.
 * Spinning, the application's thread runs the driver, as Aeron advises when there is one core for both.
 */
@SuppressWarnings("ByteBufferBackingArray") // Every message is a whole heap buffer.
final class AeronEndpoint implements Endpoint {
    private static final int STREAM = 1;
    private static final int TERM_BYTES = 16 << 20;
    private static final int MTU_BYTES = 65_504;
    private static final int WINDOW_BYTES = 2 << 20;

    private final Setup setup;
    private final @Nullable AgentInvoker invoker;
    private final Aeron aeron;
    private final IdleStrategy idling;
    private final Subscription subscription;
    private final FragmentAssembler assembler = new FragmentAssembler(this::onMessage);
    private final UnsafeBuffer outgoing = new UnsafeBuffer();
    private @Nullable ExclusivePublication publication;
    private @Nullable IOException failure;
    private boolean ended;

    AeronEndpoint(Setup setup, boolean spinning) {
        this.setup = setup;
        idling = spinning ? BusySpinIdleStrategy.INSTANCE : new BackoffIdleStrategy();
        MediaDriver driver = MediaDriver.launch(new MediaDriver.Context()
                .aeronDirectoryName(setup.scratch().resolve("aeron").toString())
                .threadingMode(spinning ? ThreadingMode.INVOKER : ThreadingMode.SHARED)
                .termBufferSparseFile(false)
                .publicationTermBufferLength(TERM_BYTES)
                .mtuLength(MTU_BYTES)
                .initialWindowLength(WINDOW_BYTES)
                .socketRcvbufLength(WINDOW_BYTES)
                .socketSndbufLength(WINDOW_BYTES));
        invoker = spinning ? driver.sharedAgentInvoker() : null;
        aeron = Aeron.connect(new Aeron.Context()
                .aeronDirectoryName(driver.aeronDirectoryName())
                .preTouchMappedMemory(true)
                .useConductorAgentInvoker(spinning)
                .driverAgentInvoker(invoker));
        subscription = aeron.addSubscription(channel("0"), STREAM);
    }

    private String channel(String port) {
        return "aeron:udp?endpoint=" + setup.host() + ":" + port;
    }

    @Override
    public String ports() {
        String endpoint;
        while ((endpoint = subscription.resolvedEndpoint()) == null) {
            idle();
        }
        return endpoint.substring(endpoint.lastIndexOf(':') + 1);
    }

    @Override
    public void connect(String peerPorts) {
        ExclusivePublication made = aeron.addExclusivePublication(channel(peerPorts), STREAM);
        publication = made;
        while (!made.isConnected() || !subscription.isConnected()) {
            idle();
            rest();
        }
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        outgoing.wrap(message.array());
        idling.reset();
        long result;
        while ((result = Objects.requireNonNull(publication).offer(outgoing, message.position(), message.remaining()))
                < 0) {
            if (result == Publication.CLOSED || result == Publication.MAX_POSITION_EXCEEDED) {
                throw new IOException("Aeron refused a message: " + Publication.errorString(result));
            }
            idle();
        }
    }

    @Override
    public void flush() {
        if (invoker != null) {
            invoker.invoke();
        }
    }

    @Override
    public void drive(Step step) throws IOException {
        while (step.run()) {
            flush();
        }
    }

    @Override
    public boolean receive() throws IOException {
        idling.reset();
        while (subscription.poll(assembler, BATCH) == 0) {
            idle();
        }
        if (failure != null) {
            throw failure;
        }
        boolean result = ended;
        ended = false;
        return result;
    }

    private void onMessage(DirectBuffer buffer, int offset, int length, Header header) {
        ByteBuffer message = setup.sink().emptyBuffer().position(length);
        buffer.getBytes(offset, message.array(), 0, length);
        try {
            ended |= setup.sink().take(message, this);
        } catch (IOException cause) {
            failure = cause;
        }
    }

    private void idle() {
        if (invoker == null || invoker.invoke() == 0) {
            idling.idle();
        }
    }

    /** A run is far shorter than the client's timeouts, so its conductor runs only between them. */
    @Override
    public boolean rest() {
        if (invoker != null) {
            invoker.invoke();
            aeron.conductorAgentInvoker().invoke();
        }
        return invoker != null;
    }
}
