package io.rds4j.ib.verbs;

import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Owns a test's devices, and drives all their sides from the test's thread, since a software device has none. */
public final class Pump implements AutoCloseable {
    private final List<Device> devices = new ArrayList<>();
    private final List<Side> sides = new ArrayList<>();

    private final Runnable onIdle;

    public Pump() {
        onIdle = () -> sides.get(0).context.await(1);
    }

    /** Makes one that does not wait when nothing happens, but lets the test move its own clock. */
    public Pump(Runnable onIdle) {
        this.onIdle = onIdle;
    }

    /** Opens a device, and returns a side on it. */
    public Side open(Opener opener) throws IOException {
        List<AsyncEvent> events = new CopyOnWriteArrayList<>();
        Device device = opener.open(events::add);
        devices.add(device);
        return open(device, events, false);
    }

    Side open(Device device, List<AsyncEvent> events, boolean relaxedOrdering) throws IOException {
        Side side = new Side(this, device, events, relaxedOrdering);
        sides.add(side);
        return side;
    }

    void forget(Side side) {
        sides.remove(side);
    }

    /** Drives every side until the condition holds. */
    public void until(String what, BooleanSupplier condition) throws IOException {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > Await.TIMEOUT.toNanos() || Thread.interrupted()) {
                throw new AssertionError("gave up waiting until " + what + "; the sides are " + sides);
            }
            turn();
        }
    }

    /** Drives every side for a while, so that anything unwanted has time to happen. */
    void briefly() throws IOException {
        Duration pause = Await.BRIEFLY.multipliedBy(3);
        long start = System.nanoTime();
        until("a moment has passed", () -> System.nanoTime() - start > pause.toNanos());
    }

    private void turn() throws IOException {
        boolean worked = false;
        for (Side side : List.copyOf(sides)) {
            worked |= side.turn();
        }
        if (!worked) {
            onIdle.run();
        }
    }

    @Override
    public void close() {
        List.copyOf(sides).forEach(Side::close);
        devices.forEach(Device::close);
        devices.clear();
    }

    /** Opens a device with this handler. */
    public interface Opener {
        Device open(Consumer<AsyncEvent> events) throws IOException;
    }
}
