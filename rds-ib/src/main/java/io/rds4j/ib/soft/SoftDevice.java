package io.rds4j.ib.soft;

import io.rds4j.ib.soft.cm.CmAgent;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.net.PacketPort;
import io.rds4j.ib.verbs.Device;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.PortState;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** One UDP port as a device. */
final class SoftDevice implements Device {
    static final int MAX_QUEUE_DEPTH = 16_384;
    static final int MAX_COMPLETIONS = 1 << 20;

    private static final int PORT = 1;

    private final DeviceEngine engine;
    private final CmAgent agent;
    private final DeviceAttributes attributes;

    SoftDevice(String name, DeviceEngine engine) {
        this.engine = engine;
        agent = new CmAgent(engine);
        engine.setManagementQueuePair(agent);
        attributes = new DeviceAttributes(
                name,
                PORT,
                "RoCEv2 on Java " + Runtime.version().feature(),
                agent.guid,
                DeviceEngine.MAX_QUEUE_PAIRS,
                DeviceEngine.MAX_OBJECTS,
                DeviceEngine.MAX_OBJECTS,
                DeviceEngine.MAX_REGIONS,
                MAX_QUEUE_DEPTH,
                MAX_COMPLETIONS,
                1,
                DeviceEngine.MAX_READS,
                DeviceEngine.MAX_READS,
                Integer.MAX_VALUE,
                Integer.MAX_VALUE,
                /* atomics= */ true,
                /* atomicWithProcessor= */ true,
                DeviceAttributes.Ordering.STRICT);
    }

    static boolean isNamedBy(DeviceQuery query, String name) {
        return (query.name() == null || name.equals(query.name())) && (query.port() == 0 || query.port() == PORT);
    }

    static InetAddress addressOf(DeviceQuery query) {
        return Objects.requireNonNullElse(query.address(), InetAddress.getLoopbackAddress());
    }

    @Override
    public DeviceAttributes attributes() {
        return attributes;
    }

    @Override
    public InetAddress address() {
        return engine.port.address().getAddress();
    }

    @Override
    public int udpPort() {
        return engine.port.address().getPort();
    }

    @Override
    public boolean serves(DeviceQuery query) {
        return isNamedBy(query, attributes.name())
                && addressOf(query).equals(address())
                && query.udpPort() == udpPort();
    }

    @Override
    public PortState queryPort() throws IOException {
        String host = address().getHostAddress();
        synchronized (engine) {
            boolean up = engine.port.health() == PacketPort.Health.UP;
            return new PortState(
                    up,
                    "UDP",
                    up ? engine.mtus.ofInterface() : 0,
                    List.of(address() instanceof Inet4Address ? "::ffff:" + host : host));
        }
    }

    @Override
    public Map<String, Long> drops() {
        synchronized (engine) {
            return engine.drops();
        }
    }

    @Override
    public DeviceContext openContext(InetAddress address, boolean relaxedOrdering) throws IOException {
        if (!address.equals(address())) {
            throw new IOException(
                    "this soft device has only the address " + address().getHostAddress());
        }
        synchronized (engine) {
            return new SoftContext(engine, agent, attributes, engine.port.newWaiter());
        }
    }

    @Override
    public void close() {
        synchronized (engine) {
            engine.port.close();
        }
    }
}
