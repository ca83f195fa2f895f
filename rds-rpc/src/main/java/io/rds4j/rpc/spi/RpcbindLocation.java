package io.rds4j.rpc.spi;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.List;

/**
 * Where rpcbind listens, and how long to wait for it.
 *
 * @param addresses the first one that accepts a connection is used
 * @param timeout for a whole registration, or for its removal
 */
public record RpcbindLocation(List<SocketAddress> addresses, Duration timeout) {
    /** The Unix socket comes first: only there does rpcbind learn our user, and so keep others from removing our entries. */
    public static final RpcbindLocation LOCAL = new RpcbindLocation(
            List.of(
                    UnixDomainSocketAddress.of("/var/run/rpcbind.sock"),
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), 111)),
            Duration.ofSeconds(5));
}
