package io.rds4j.ib.disni;

import io.rds4j.NoDeviceException;
import io.rds4j.ib.disni.jni.NativeLibrary;
import io.rds4j.ib.verbs.AsyncEvent;
import io.rds4j.ib.verbs.Device;
import io.rds4j.ib.verbs.DeviceQuery;
import io.rds4j.ib.verbs.VerbsProvider;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/** The kernel's RDMA devices, through DiSNI. It loads no native code unless a device might fit a query. */
public final class DisniProvider implements VerbsProvider {
    private static final String MANAGER_FILE = "rdma_cm";

    private final File deviceDirectory;
    private final File accessDirectory;

    /** For {@code ServiceLoader}. */
    public DisniProvider() {
        this(new File("/sys/class/infiniband"), new File("/dev/infiniband"));
    }

    DisniProvider(File deviceDirectory, File accessDirectory) {
        this.deviceDirectory = deviceDirectory;
        this.accessDirectory = accessDirectory;
    }

    @Override
    public String name() {
        return "disni";
    }

    @Override
    public boolean isAutomatic() {
        return true;
    }

    @Override
    public List<String> deviceNames() {
        return list(deviceDirectory);
    }

    @Override
    public List<String> obstacles() {
        List<String> obstacles = new ArrayList<>();
        if (!deviceNames().isEmpty()) {
            obstacles.addAll(NativeLibrary.obstacles());
            obstacles.addAll(accessObstacles());
            LockedMemory.obstacle().ifPresent(obstacles::add);
        } else if (isLinux()) {
            obstacles.add(
                    whyNone() + "; load its driver, or add Soft-RoCE with 'rdma link add rxe0 type rxe netdev eth0'");
            obstacles.addAll(NativeLibrary.obstacles());
        } else {
            obstacles.add(whyNone());
        }
        return List.copyOf(obstacles);
    }

    private List<String> accessObstacles() {
        List<String> needed = list(accessDirectory).stream()
                .filter(name -> name.equals(MANAGER_FILE) || name.startsWith("uverbs"))
                .toList();
        if (!needed.contains(MANAGER_FILE) || needed.size() == 1) {
            return List.of(accessDirectory + " lacks " + (needed.contains(MANAGER_FILE) ? "uverbs files" : MANAGER_FILE)
                    + "; run 'modprobe -a rdma_ucm ib_uverbs', and pass that directory to a container");
        }
        return needed.stream()
                .map(name -> new File(accessDirectory, name))
                .filter(file -> !file.canRead() || !file.canWrite())
                .map(file -> "this user may not read and write " + file + "; change its mode or the user's groups")
                .toList();
    }

    @Override
    public Device open(DeviceQuery query, Consumer<AsyncEvent> events) throws NoDeviceException {
        List<String> devices = deviceNames();
        String present = devices.isEmpty() ? whyNone() : "this machine has " + String.join(", ", devices);
        if (query.name() != null && !devices.contains(query.name())) {
            throw new NoDeviceException("there is no RDMA device named '" + query.name() + "': " + present, null);
        }
        if (devices.isEmpty()) {
            throw new NoDeviceException(present, null);
        }
        InetAddress address = query.address();
        if (address != null && !BoundCmId.mayBind(address)) {
            throw new NoDeviceException(noneHas(address, present), null);
        }
        NativeLibrary.load();
        String whyNot;
        try {
            BoundCmId boundId = DeviceFinder.find(query);
            if (boundId != null) {
                return DisniDevice.open(boundId, events);
            }
            whyNot = address == null
                    ? wanted(query) + " has no IP address, or is down"
                    : misfit(query, address, present);
        } catch (IOException failure) {
            throw new NoDeviceException("cannot open the RDMA device: " + failure.getMessage(), failure);
        }
        throw new NoDeviceException(whyNot, null);
    }

    private static String misfit(DeviceQuery query, InetAddress address, String present) throws IOException {
        try (BoundCmId other = BoundCmId.bind(address)) {
            return other == null
                    ? noneHas(address, present)
                    : "the address " + address.getHostAddress() + " belongs to port " + other.port()
                            + " of RDMA device " + other.deviceName() + ", not to " + wanted(query);
        }
    }

    private static String wanted(DeviceQuery query) {
        return (query.port() == 0 ? "" : "port " + query.port() + " of ")
                + (query.name() == null ? "the RDMA device" : query.name());
    }

    private static String noneHas(InetAddress address, String present) {
        return "no RDMA device has the address " + address.getHostAddress() + ": " + present;
    }

    private static List<String> list(File directory) {
        String[] names = directory.list();
        return names == null ? List.of() : Arrays.stream(names).sorted().toList();
    }

    private static boolean isLinux() {
        return System.getProperty("os.name").equals("Linux");
    }

    private static String whyNone() {
        return isLinux()
                ? "this machine has no RDMA device"
                : "RDMA needs Linux, and this is " + System.getProperty("os.name");
    }
}
