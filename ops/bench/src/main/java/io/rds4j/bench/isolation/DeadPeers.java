package io.rds4j.bench.isolation;

import io.rds4j.NodeAddress;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.agrona.CloseHelper;

/** Ports that are bound and not listened on. They refuse every dial, and no other program can take them. */
public final class DeadPeers implements AutoCloseable {
    private final List<Socket> held = new ArrayList<>();
    private final String host;

    /** Binds that many ports of a local address. */
    public DeadPeers(String host, int count) throws IOException {
        this.host = host;
        try {
            for (int i = 0; i < count; i++) {
                held.add(new Socket());
                held.get(i).setReuseAddress(false);
                held.get(i).bind(new InetSocketAddress(host, 0));
            }
        } catch (IOException failure) {
            close();
            throw failure;
        }
    }

    /** Returns an RDS address at each, with spaces between. */
    public String addresses() {
        return held.stream()
                .map(socket -> new NodeAddress(host, socket.getLocalPort()).port(IsolationProcess.PORT) + "")
                .collect(Collectors.joining(" "));
    }

    @Override
    public void close() {
        CloseHelper.quietCloseAll(held);
    }
}
