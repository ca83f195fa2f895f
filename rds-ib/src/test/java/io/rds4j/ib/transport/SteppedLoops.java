package io.rds4j.ib.transport;

import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.loop.Poller;

/** Loops with no threads, for a transport with no node above it. */
public final class SteppedLoops {
    public final IoLoops loops = new IoLoops(System::nanoTime, new NodeMemory(64 << 20)::newCaches, 1, false);

    String whyLost;

    void start(IbTransport transport) {
        if (poller() == null) {
            loops.first().addPoller(new DevicePoller(loops.first()));
        }
        transport.start(loops.control(), (DevicePoller) poller(), reason -> whyLost = reason);
    }

    /** Steps each loop once, and returns whether any had work. */
    public boolean step() {
        boolean worked = loops.first().step() == 0;
        return loops.control().step() == 0 || worked;
    }

    /** Returns what waits for the first transport's device. */
    public Poller poller() {
        return loops.first().findPoller(DevicePoller.class);
    }
}
