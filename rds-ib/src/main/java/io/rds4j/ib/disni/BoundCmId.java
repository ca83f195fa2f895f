package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvContext;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaEventChannel;
import io.rds4j.Errno;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.PortState;
import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An RDMA-CM channel with an id that is bound to a local address. The id finds the device's port, keeps its context
 * alive, and hears of its removal.
 */
record BoundCmId(InetAddress address, RdmaEventChannel channel, RdmaCmId cmId, IbvContext verbs)
        implements AutoCloseable {
    private static final int DEVICE_VALUES = 13;
    private static final int GID_BYTES = 16;

    // Where Natives.queryPort stores each value.
    private static final int ACTIVE = 0;
    private static final int ETHERNET = 1;
    private static final int MTU = 2;
    private static final int MAX_MESSAGE = 3;
    private static final int GID_TABLE_LENGTH = 4;

    /** Returns whether a device might have this address. RDMA-CM binds two kinds to no device. */
    static boolean mayBind(InetAddress address) {
        return !address.isAnyLocalAddress() && !address.isLoopbackAddress();
    }

    /** Returns null if no device has the address. */
    static @Nullable BoundCmId bind(InetAddress address) throws IOException {
        if (!mayBind(address)) {
            return null;
        }
        RdmaEventChannel channel = openChannel();
        RdmaCmId id = null;
        BoundCmId boundId = null;
        try {
            id = channel.createId(RdmaCm.RDMA_PS_TCP);
            Natives.bind(Natives.handle(id), address.getAddress(), DisniConnectionManager.scope(address), 0);
            IbvContext verbs = id.getVerbs();
            boundId = verbs == null ? null : new BoundCmId(address, channel, id, verbs);
        } catch (NativeException failure) {
            if (failure.errno() != Errno.ENODEV.number() && failure.errno() != Errno.EADDRNOTAVAIL.number()) {
                throw failure;
            }
        } finally {
            if (boundId == null) {
                free(channel, id);
            }
        }
        return boundId;
    }

    private static RdmaEventChannel openChannel() throws IOException {
        try {
            return RdmaEventChannel.createEventChannel();
        } catch (IOException failure) {
            throw new IOException(
                    "RDMA-CM needs the rdma_ucm module, access to /dev/infiniband and the device's libibverbs"
                            + " provider: " + failure.getMessage(),
                    failure);
        }
    }

    long id() {
        return Natives.handle(cmId);
    }

    String deviceName() {
        return Natives.deviceName(id());
    }

    int port() {
        return Natives.portNumber(id());
    }

    DeviceAttributes queryAttributes() throws NativeException {
        long[] values = new long[DEVICE_VALUES];
        String version = Natives.queryDevice(id(), values);
        long maxMessageBytes = portValues()[MAX_MESSAGE];
        return new DeviceAttributes(
                deviceName(),
                port(),
                version,
                /* guid= */ values[0],
                /* maxQueuePairs= */ (int) values[1],
                /* maxCompletionQueues= */ (int) values[2],
                /* maxProtectionDomains= */ (int) values[3],
                /* maxRegions= */ (int) values[4],
                /* maxQueueDepth= */ (int) values[5],
                /* maxCompletions= */ (int) values[6],
                /* maxScatterEntries= */ (int) values[7],
                /* maxReadsIn= */ (int) values[8],
                /* maxReadsOut= */ (int) values[9],
                // MANA reports 0, so it is taken at the limit of InfiniBand itself.
                maxMessageBytes == 0 ? 1L << 31 : maxMessageBytes,
                /* maxRegionBytes= */ values[10],
                /* atomics= */ values[11] != 0,
                /* atomicWithProcessor= */ values[12] != 0,
                DeviceAttributes.Ordering.RELAXED_ON_REQUEST);
    }

    PortState queryPort() throws IOException {
        long[] values = portValues();
        // A RoCE port lists an address once for each version of RoCE.
        Set<String> gids = new LinkedHashSet<>();
        byte[] gid = new byte[GID_BYTES];
        for (int index = 0; index < values[GID_TABLE_LENGTH]; index++) {
            if (Natives.queryGid(id(), index, gid)) {
                InetAddress ip = InetAddress.getByAddress(gid);
                gids.add((ip instanceof Inet6Address ? "" : "::ffff:") + ip.getHostAddress());
            }
        }
        String linkLayer = values[ETHERNET] != 0 ? "Ethernet" : "InfiniBand";
        return new PortState(values[ACTIVE] != 0, linkLayer, (int) values[MTU], List.copyOf(gids));
    }

    private long[] portValues() throws NativeException {
        long[] values = new long[GID_TABLE_LENGTH + 1];
        Natives.queryPort(id(), values);
        return values;
    }

    /** Call it once, when the channel's other ids are closed. */
    @Override
    public void close() {
        free(channel, cmId);
    }

    private static void free(RdmaEventChannel channel, @Nullable RdmaCmId id) {
        if (id != null) {
            Cleanup.free("an RDMA-CM id", id::destroyId);
        }
        Cleanup.free("an RDMA-CM channel", channel::destroyEventChannel);
    }
}
