package io.rds4j.trials.devices;

import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.ib.soft.SoftProvider;
import io.rds4j.ib.soft.net.UdpNetwork;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CmService;
import io.rds4j.ib.verbs.Device;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.VerbsProvider;
import io.rds4j.ib.verbs.WorkRequest;
import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** The soft adapter as a machine's own device, with the fault that a system property names. Its other device is unusable. */
public final class FaultyProvider implements VerbsProvider {
    static final String PROPERTY = "trials.fault";

    private static final int HEADER_BYTES = 48;
    private static final Set<Class<?>> WRAPPED = Set.of(
            DeviceContext.class,
            CmService.class,
            CmService.Listener.class,
            CmEndpoint.class,
            QueuePair.class,
            ProtectionDomain.class);

    enum Fault {
        NONE,
        CRASH_ON_SHORT_SEND,
        HANG_ON_OPEN,
        HANG_ON_WRITE,
        WRONG_SHORT_SEND,
        WRONG_DATAGRAM,
        WRONG_WRITE,
        BREAK_ONE_LINK,
        IGNORE_RIGHTS,
        SLOW_WITHOUT_ATOMICS
    }

    private final Fault fault = Fault.valueOf(System.getProperty(PROPERTY));
    private final SoftProvider soft = new SoftProvider("good0", new UdpNetwork());
    private final Map<MemoryRegion, ByteBuffer> memory = new ConcurrentHashMap<>();
    private volatile boolean broken;

    @Override
    public String name() {
        return "faulty";
    }

    @Override
    public boolean isAutomatic() {
        return true;
    }

    @Override
    public List<String> deviceNames() {
        return List.of("bad0", "good0");
    }

    @Override
    public List<String> obstacles() {
        return List.of();
    }

    @Override
    public Device open(DeviceQuery query, Consumer<AsyncEvent> events) throws RdsException {
        if ("bad0".equals(query.name())) {
            throw new NoDeviceException("bad0 is of a kind that cannot work", null);
        }
        if (fault == Fault.HANG_ON_OPEN) {
            sleep(Long.MAX_VALUE);
        }
        return (Device) wrap(Device.class, soft.open(query, events));
    }

    private Object wrap(Class<?> type, Object target) {
        return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new Wrapper(target));
    }

    private final class Wrapper implements InvocationHandler {
        final Object target;

        Wrapper(Object target) {
            this.target = target;
        }

        @Override
        public Object invoke(Object proxy, Method method, Object[] given) throws Throwable {
            if (target instanceof CmService.Listener listener
                    && method.getName().equals("listen")) {
                @SuppressWarnings("unchecked")
                BiConsumer<CmEndpoint, byte[]> onRequest = (BiConsumer<CmEndpoint, byte[]>) given[0];
                listener.listen(
                        (endpoint, data) -> onRequest.accept((CmEndpoint) wrap(CmEndpoint.class, endpoint), data));
                return null;
            }
            Object[] arguments = given == null ? new Object[0] : given;
            for (int i = 0; i < arguments.length; i++) {
                if (arguments[i] instanceof Proxy other && Proxy.getInvocationHandler(other) instanceof Wrapper inner) {
                    arguments[i] = inner.target;
                }
                if (arguments[i] instanceof SendList requests) {
                    for (int request = 0; request < requests.size(); request++) {
                        strike(requests.get(request));
                    }
                }
            }
            if (fault == Fault.IGNORE_RIGHTS && method.getName().equals("register") && arguments.length == 2) {
                arguments[1] = (int) arguments[1] | MemoryRegion.LOCAL_WRITE | MemoryRegion.REMOTE_RIGHTS;
            }
            Object result;
            try {
                result = method.invoke(target, arguments);
            } catch (InvocationTargetException failure) {
                throw failure.getCause();
            }
            if (result instanceof MemoryRegion region) {
                memory.put(region, (ByteBuffer) arguments[0]);
            }
            if (result instanceof DeviceAttributes attributes && fault == Fault.SLOW_WITHOUT_ATOMICS) {
                return withoutAtomics(attributes);
            }
            return WRAPPED.contains(method.getReturnType()) ? wrap(method.getReturnType(), result) : result;
        }
    }

    private void strike(WorkRequest request) throws IOException, ReflectiveOperationException {
        int sent = request.operation == SendList.SEND ? request.length : -1;
        boolean writes = request.operation == SendList.WRITE;
        if (fault == Fault.CRASH_ON_SHORT_SEND && sent > 0 && sent <= 32) {
            Field instance = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
            instance.setAccessible(true);
            instance.getType().getMethod("putAddress", long.class, long.class).invoke(instance.get(null), 0L, 0L);
        } else if ((fault == Fault.WRONG_SHORT_SEND && sent == 20)
                || (fault == Fault.WRONG_DATAGRAM && sent == HEADER_BYTES + 3000 && !isRaw(request))
                || (fault == Fault.WRONG_WRITE && writes && request.length == 4097)) {
            ByteBuffer bytes = memory.get(request.region());
            int last = request.offset + request.length - 1;
            bytes.put(last, (byte) ~bytes.get(last));
        } else if (fault == Fault.BREAK_ONE_LINK && sent == HEADER_BYTES + 3000 && !isRaw(request) && !broken) {
            broken = true;
            throw new IOException("the device refused a request");
        } else if (fault == Fault.HANG_ON_WRITE && writes) {
            sleep(Long.MAX_VALUE);
        } else if (fault == Fault.SLOW_WITHOUT_ATOMICS) {
            sleep(2);
        }
    }

    /** A node's blocks come from far larger regions. */
    private boolean isRaw(WorkRequest request) {
        return memory.get(request.region()).capacity() < 128 << 10;
    }

    private static Object withoutAtomics(DeviceAttributes attributes) throws ReflectiveOperationException {
        RecordComponent[] parts = DeviceAttributes.class.getRecordComponents();
        Object[] values = new Object[parts.length];
        Class<?>[] types = new Class<?>[parts.length];
        for (int i = 0; i < parts.length; i++) {
            types[i] = parts[i].getType();
            values[i] = parts[i].getName().equals("atomics")
                    ? false
                    : parts[i].getAccessor().invoke(attributes);
        }
        return DeviceAttributes.class.getConstructor(types).newInstance(values);
    }

    private static void sleep(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
