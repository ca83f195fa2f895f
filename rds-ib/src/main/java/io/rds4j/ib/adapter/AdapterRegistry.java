package io.rds4j.ib.adapter;

import io.rds4j.Errno;
import io.rds4j.NoDeviceException;
import io.rds4j.RdsException;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.VerbsProvider;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The providers, and the names by which their devices are opened. Thread-safe. */
public final class AdapterRegistry {
    /** Before a name, says that the caller copes with relaxed ordering. */
    public static final String AWARE_PREFIX = "RO_AWARE_";

    public static final int MAX_NAME_CHARS = 255;

    private static final Logger LOG = LoggerFactory.getLogger(AdapterRegistry.class);
    private static final int MAX_NAMES_IN_ERROR = 16;
    private static final int MAX_BROKEN_PROVIDERS = 16;

    private final HostEnvironment host;
    private final List<String> brokenProviders = new ArrayList<>();

    /** In the order of registration. It is replaced and never changed. */
    private volatile Map<String, DevicePool> pools = Map.of();

    private volatile List<String> problemsReported = List.of();

    AdapterRegistry(HostEnvironment host, Iterable<VerbsProvider> found) {
        this.host = host;
        for (var providers = found.iterator(); brokenProviders.size() < MAX_BROKEN_PROVIDERS; ) {
            try {
                if (!providers.hasNext()) {
                    break;
                }
                VerbsProvider provider = providers.next();
                register(provider.name(), provider);
            } catch (ServiceConfigurationError | LinkageError | IllegalArgumentException broken) {
                brokenProviders.add("a provider cannot be loaded: " + broken.getMessage());
                LOG.warn("An RDMA provider cannot be loaded: {}", broken.getMessage());
            }
        }
    }

    /** Returns the registry that nodes use, which begins with the providers that {@code ServiceLoader} finds. */
    public static AdapterRegistry standard() {
        return Standard.REGISTRY;
    }

    /**
     * Adds a provider under a name, which need not be its own.
     *
     * @throws IllegalArgumentException if the name is taken, or is not one that can be opened
     */
    public synchronized Registration register(String name, VerbsProvider provider) {
        if (name.isEmpty() || name.length() > MAX_NAME_CHARS || name.startsWith(AWARE_PREFIX)) {
            throw new IllegalArgumentException("a provider's name has 1 to " + MAX_NAME_CHARS
                    + " characters, and does not begin with " + AWARE_PREFIX);
        }
        if (pools.containsKey(name)) {
            throw new IllegalArgumentException("there is already a provider named '" + name + "'");
        }
        DevicePool pool = pools.values().stream()
                .filter(known -> known.provider.equals(provider))
                .findFirst()
                .orElseGet(() -> new DevicePool(provider, host));
        Map<String, DevicePool> more = new LinkedHashMap<>(pools);
        more.put(name, pool);
        pools = more;
        return () -> unregister(name, pool);
    }

    private synchronized void unregister(String name, DevicePool pool) {
        Map<String, DevicePool> fewer = new LinkedHashMap<>(pools);
        fewer.remove(name, pool);
        pools = fewer;
    }

    /**
     * Opens a provider, a {@code dat.conf} entry or a device: the first of those that has the name. A failure leaves
     * everything as it was.
     *
     * @throws NoDeviceException if nothing has the name, or its device cannot be opened
     * @throws io.rds4j.AddressInUseException if the UDP port is taken
     * @throws RdsException with {@code EINVAL} for a bad argument or an unaware caller of a relaxed device, {@code EBADF}
     *     for a dispatcher that is closed or another device's, and {@code ENOMEM}
     */
    public Adapter open(@Nullable String name, AdapterRequest request) throws RdsException {
        boolean prefixed = name != null && name.startsWith(AWARE_PREFIX);
        String bare = name == null ? "" : name.substring(prefixed ? AWARE_PREFIX.length() : 0);
        if (bare.isEmpty() || bare.length() > MAX_NAME_CHARS) {
            throw new RdsException(Errno.EINVAL, "an adapter's name must have 1 to " + MAX_NAME_CHARS + " characters");
        }
        checkQueueLength(request);
        return find(bare).open(bare, prefixed ? request.awareOfRelaxedOrdering() : request, host);
    }

    /** Opens one provider's device, even if something else has its name too. It does not read {@code dat.conf}. */
    public Adapter openDevice(String provider, String device, AdapterRequest request) throws RdsException {
        checkQueueLength(request);
        return AdapterTarget.of(poolOf(provider), device).open(device, request, host);
    }

    /** Opens one entry of a listing, even if its name would lead to another. It does not read {@code dat.conf} again. */
    public Adapter openEntry(Listing listing, DatEntry entry, AdapterRequest request) throws RdsException {
        checkQueueLength(request);
        String where = DatConf.where(listing.datConf(), entry.line());
        return AdapterTarget.of(poolOf(entry.providerName()), entry, where, host)
                .open(entry.name(), request, host);
    }

    private DevicePool poolOf(String provider) throws NoDeviceException {
        DevicePool pool = pools.get(provider);
        if (pool == null) {
            throw new NoDeviceException("there is no RDMA provider named '" + provider + "'", null);
        }
        return pool;
    }

    /**
     * Opens the first automatic provider's device that has the address. It does not read {@code dat.conf}.
     *
     * @throws NoDeviceException if there is none. It has a cause if a device is there and cannot be used.
     */
    public Adapter openAutomatic(AdapterRequest request) throws RdsException {
        checkQueueLength(request);
        NoDeviceException best = null;
        for (DevicePool pool : pools.values()) {
            if (pool.provider.isAutomatic()) {
                try {
                    return pool.open(new DeviceQuery(null, 0, request.address(), request.udpPort()), request);
                } catch (NoDeviceException refusal) {
                    if (best == null || (best.getCause() == null && refusal.getCause() != null)) {
                        best = refusal;
                    }
                }
            }
        }
        throw best != null ? best : new NoDeviceException("this machine has no RDMA device", null);
    }

    private static void checkQueueLength(AdapterRequest request) throws RdsException {
        int length = request.queueLength();
        if (request.dispatcher() == null && (length <= 0 || length > EventDispatcher.MAX_QUEUE_LENGTH)) {
            throw new RdsException(
                    Errno.EINVAL,
                    "the event queue length must be from 1 to " + EventDispatcher.MAX_QUEUE_LENGTH + ", not " + length);
        }
    }

    private AdapterTarget find(String name) throws NoDeviceException {
        Map<String, DevicePool> known = pools;
        DevicePool named = known.get(name);
        if (named != null) {
            return AdapterTarget.of(named, null);
        }
        DatConf conf = host.datConf().forProviders(List.copyOf(known.keySet()));
        Optional<DatEntry> entry = conf.find(name);
        if (entry.isPresent()) {
            logOnce(conf.problems());
            DevicePool pool = Objects.requireNonNull(known.get(entry.get().providerName()));
            return AdapterTarget.of(
                    pool, entry.get(), DatConf.where(conf.file(), entry.get().line()), host);
        }
        for (DevicePool pool : known.values()) {
            if (pool.provider.deviceNames().contains(name)) {
                logOnce(conf.problems());
                return AdapterTarget.of(pool, name);
            }
        }
        throw new NoDeviceException(whyUnknown(name, known, conf), null);
    }

    private void logOnce(List<String> problems) {
        if (!problems.equals(problemsReported)) {
            problemsReported = problems;
            problems.forEach(problem -> LOG.warn("{}", problem));
        }
    }

    private static String whyUnknown(String name, Map<String, DevicePool> known, DatConf conf) {
        Set<String> devices = new LinkedHashSet<>();
        known.values().stream()
                .filter(pool -> pool.provider.isAutomatic())
                .forEach(pool -> devices.addAll(pool.provider.deviceNames()));
        Set<String> others = new LinkedHashSet<>(known.keySet());
        conf.entries().forEach(entry -> others.add(entry.name()));
        String text = "there is no RDMA device named '" + name + "'"
                + ": this machine has " + (devices.isEmpty() ? "no RDMA device" : some(devices, ", "))
                + (others.isEmpty() ? "" : "; other adapter names are " + some(others, ", "))
                + "; the adapter 'soft' needs no device";
        // The name may be on one of the bad lines.
        return conf.problems().isEmpty() ? text : text + "; " + some(new LinkedHashSet<>(conf.problems()), "; ");
    }

    private static String some(Set<String> all, String separator) {
        return String.join(separator, all.stream().limit(MAX_NAMES_IN_ERROR).toList())
                + (all.size() > MAX_NAMES_IN_ERROR ? " and " + (all.size() - MAX_NAMES_IN_ERROR) + " more" : "");
    }

    /** Lists what there is now, without opening anything. */
    public Listing list() {
        Map<String, VerbsProvider> providers = new LinkedHashMap<>();
        pools.forEach((name, pool) -> providers.put(name, pool.provider));
        DatConf conf = host.datConf().forProviders(List.copyOf(providers.keySet()));
        List<String> problems = new ArrayList<>(brokenProviders);
        problemsReported = conf.problems(); // The caller tells of them.
        problems.addAll(conf.problems());
        return new Listing(Collections.unmodifiableMap(providers), conf.file(), conf.entries(), List.copyOf(problems));
    }

    /**
     * What can be opened.
     *
     * @param providers by the names that they are registered under
     * @param datConf the name of that file, or empty if there is none
     * @param entries the good lines of {@code dat.conf}
     * @param problems one line for a user for each of its bad lines, and for each provider that cannot be loaded
     */
    public record Listing(
            Map<String, VerbsProvider> providers, String datConf, List<DatEntry> entries, List<String> problems) {}

    /** A provider's place in the registry. */
    public interface Registration extends AutoCloseable {
        /** Frees the name. Adapters that are open stay open. */
        @Override
        void close();
    }

    private static final class Standard {
        static final AdapterRegistry REGISTRY = new AdapterRegistry(
                new HostEnvironment(), ServiceLoader.load(VerbsProvider.class, AdapterRegistry.class.getClassLoader()));
    }
}
