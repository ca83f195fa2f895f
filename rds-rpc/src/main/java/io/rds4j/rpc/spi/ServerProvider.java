package io.rds4j.rpc.spi;

import io.rds4j.RdsAddress;
import java.io.IOException;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Opens servers. The type parameters are {@code Procedure}, {@code Handler} and {@code Caller}. */
public interface ServerProvider<P, H, C> {
    /** Opens a server, and registers it with rpcbind unless that is null. If it throws, nothing stays open. */
    Server open(
            CarrierSpec carrier,
            int port,
            ServerLimits limits,
            Map<P, H> handlers,
            Predicate<C> admission,
            @Nullable RpcbindLocation rpcbind)
            throws IOException;

    record Server(RdsAddress address, Runnable closer) {}
}
