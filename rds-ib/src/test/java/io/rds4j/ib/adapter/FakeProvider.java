package io.rds4j.ib.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.AddressInUseException;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.Device;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.PortState;
import io.rds4j.ib.verbs.VerbsProvider;
import java.io.IOException;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** A provider whose devices fail at any step that a test chooses, and raise any event. */
public final class FakeProvider implements VerbsProvider {
    public static final int PICKED_UDP_PORT = 50_000;

    public enum Step {
        OPEN,
        ATTRIBUTES,
        ADDRESS,
        SERVES,
        CONTEXT
    }

    public final List<FakeDevice> open = new CopyOnWriteArrayList<>();
    public final List<DeviceQuery> queries = new CopyOnWriteArrayList<>();
    public final Set<Integer> takenUdpPorts = new HashSet<>();
    public Supplier<DeviceContext> contexts = FakeContext::new;
    public DeviceAttributes.Ordering ordering = DeviceAttributes.Ordering.STRICT;
    public boolean automatic;
    public boolean software;
    public boolean driverHasAddress = true;
    public volatile Step failing;
    public volatile Throwable failure;

    private final String name;
    private final List<String> devices;

    public FakeProvider(String name, String... devices) {
        this.name = name;
        this.devices = List.of(devices);
    }

    public void failAt(Step step, Throwable thrown) {
        failure = thrown;
        failing = step;
    }

    @SuppressWarnings("unchecked")
    private <T extends Throwable> void pass(Step step) throws T {
        if (step == failing) {
            throw (T) failure;
        }
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public boolean isAutomatic() {
        return automatic;
    }

    @Override
    public List<String> deviceNames() {
        return devices;
    }

    @Override
    public List<String> obstacles() {
        return List.of();
    }

    @Override
    public Device open(DeviceQuery query, Consumer<AsyncEvent> events) throws RdsException {
        queries.add(query);
        pass(Step.OPEN);
        if (query.address() == null && !driverHasAddress) {
            throw new NoDeviceException("the device has no IP address", null);
        }
        if (takenUdpPorts.contains(query.udpPort())) {
            throw new AddressInUseException("UDP port " + query.udpPort() + " is taken", null);
        }
        FakeDevice device = new FakeDevice(query, events);
        open.add(device);
        return device;
    }

    public final class FakeDevice implements Device {
        public final Map<String, Long> drops = new HashMap<>();
        public boolean portActive = true;
        public boolean hasAddress = true;
        public boolean lastRelaxed;
        int attributeQueries;

        private final DeviceQuery query;
        private final Consumer<AsyncEvent> events;
        private final List<DeviceContext> made = new CopyOnWriteArrayList<>();

        FakeDevice(DeviceQuery query, Consumer<AsyncEvent> events) {
            this.query = query;
            this.events = events;
        }

        public void raise(AsyncEvent.Type type, DeviceContext owner, Object subject) {
            events.accept(new AsyncEvent(type, owner, subject, "the fake says " + type));
        }

        public void raise(AsyncEvent.Type type) {
            raise(type, null, null);
        }

        private String deviceName(DeviceQuery asked) {
            return asked.name() == null ? devices.get(0) : asked.name();
        }

        @Override
        public DeviceAttributes attributes() {
            pass(Step.ATTRIBUTES);
            attributeQueries++;
            return new DeviceAttributes(
                    deviceName(query), 1, "", 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, false, false, ordering);
        }

        @Override
        public InetAddress address() {
            pass(Step.ADDRESS);
            return query.address() == null ? InetAddress.getLoopbackAddress() : query.address();
        }

        @Override
        public int udpPort() {
            return !software ? DeviceQuery.ROCE_PORT : query.udpPort() == 0 ? PICKED_UDP_PORT : query.udpPort();
        }

        @Override
        public boolean serves(DeviceQuery asked) {
            pass(Step.SERVES);
            return hasAddress
                    && deviceName(asked).equals(deviceName(query))
                    && (!software || asked.udpPort() == udpPort());
        }

        @Override
        public PortState queryPort() {
            return new PortState(portActive, "Ethernet", 1024, List.of());
        }

        @Override
        public Map<String, Long> drops() {
            return Map.copyOf(drops);
        }

        @Override
        public DeviceContext openContext(InetAddress address, boolean relaxedOrdering) throws IOException {
            assertThat(open).as("the device is open").contains(this);
            pass(Step.CONTEXT);
            lastRelaxed = relaxedOrdering;
            DeviceContext context = contexts.get();
            made.add(context);
            return context;
        }

        @Override
        public void close() {
            assertThat(made)
                    .as("contexts that outlive their device")
                    .noneMatch(context -> context instanceof FakeContext fake && fake.closes == 0);
            assertThat(open.remove(this)).as("the device is closed once").isTrue();
        }
    }
}
