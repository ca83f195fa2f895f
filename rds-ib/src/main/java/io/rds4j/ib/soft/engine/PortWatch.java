package io.rds4j.ib.soft.engine;

import io.rds4j.core.concurrent.TimerWheel;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.AsyncEvent;
import java.io.IOException;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reports a port going down and coming back. It looks only after a failure, so an idle device has no timer. */
public final class PortWatch {
    private static final long PERIOD_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** As long as a connection attempt lasts. */
    private static final long RECENT_NANOS = TimeUnit.SECONDS.toNanos(5);

    private final PacketPort port;
    private final DeviceClock clock;
    private final Consumer<AsyncEvent> events;
    private final TimerWheel.Timer<Runnable> timer;
    private PacketPort.Health health = PacketPort.Health.UP;
    private @Nullable IOException lastFailure;
    private long failedNanos;

    PortWatch(PacketPort port, DeviceClock clock, Consumer<AsyncEvent> events) {
        this.port = port;
        this.clock = clock;
        this.events = events;
        timer = new TimerWheel.Timer<>(this::checkPort);
    }

    public void onFailure(IOException failure) {
        lastFailure = failure;
        failedNanos = clock.now();
        if (!timer.isSet()) {
            checkPort();
            clock.set(timer, PERIOD_NANOS);
        }
    }

    /** Describes the socket's last failure, if it is recent enough to explain a timeout. */
    public String recentFailure() {
        return lastFailure == null || clock.now() - failedNanos > RECENT_NANOS
                ? ""
                : " (sending last failed with: " + lastFailure.getMessage() + ")";
    }

    private void checkPort() {
        PacketPort.Health found = port.health();
        if (found != PacketPort.Health.UP) {
            clock.set(timer, PERIOD_NANOS);
        }
        if (found != health) {
            health = found;
            String address = port.address().getAddress().getHostAddress();
            events.accept(
                    switch (found) {
                        case UP -> event(AsyncEvent.Type.PORT_ACTIVE, "the interface of " + address + " is up");
                        case DOWN -> event(AsyncEvent.Type.PORT_DOWN, "the interface of " + address + " went down");
                        case ADDRESS_GONE ->
                            event(AsyncEvent.Type.ADDRESS_CHANGED, "this machine no longer has " + address);
                    });
        }
    }

    private static AsyncEvent event(AsyncEvent.Type type, String message) {
        return new AsyncEvent(type, null, null, message);
    }
}
