package io.rds4j.bench.endpoint;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** For contenders that cannot listen on port 0 and then tell the port. */
final class FreePort {
    private FreePort() {}

    static int on(String host) throws IOException {
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getByName(host))) {
            return probe.getLocalPort();
        }
    }
}
