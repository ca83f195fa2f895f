package io.rds4j.bench.endpoint;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.jgroups.Address;
import org.jgroups.BytesMessage;
import org.jgroups.JChannel;
import org.jgroups.Message;
import org.jgroups.Receiver;
import org.jgroups.View;
import org.jspecify.annotations.Nullable;

/** JGroups on TCP, with reliable unicast and flow control, and no failure detection. */
@SuppressWarnings("ByteBufferBackingArray") // Every message is a whole heap buffer.
final class JGroupsEndpoint implements Endpoint, Receiver {
    /**
     * As JGroups ships it, but for the bundler. The default one is five times slower on one core, and at the default
     * capacity it drops messages. The retransmission interval decides how soon it recovers from a reset.
     */
    private static final String STACK = """
            <config xmlns="urn:org:jgroups">
              <TCP bind_addr="%s" bind_port="%d" %s port_range="0" tcp_nodelay="true" diag.enabled="false"
                   bundler_type="tq" bundler.capacity="131072" bundler.max_size="64K"
                   recv_buf_size="0" send_buf_size="0" sock_conn_timeout="300ms"
                   buffered_input_stream_size="65536" buffered_output_stream_size="65536"/>
              <TCPPING initial_hosts="%s[%d]" port_range="0" num_discovery_runs="%d"/>
              <pbcast.NAKACK2 use_mcast_xmit="false"/>
              <UNICAST3 xmit_interval="20"/>
              <pbcast.STABLE/>
              <pbcast.GMS print_local_addr="false" join_timeout="%d"/>
              <UFC max_credits="2M" min_threshold="0.4"/>
              <FRAG2 frag_size="60K"/>
            </config>
            """;

    private final Setup setup;
    private final CallbackBridge bridge;
    private final String host;
    private final int port;
    private final CompletableFuture<View> joined = new CompletableFuture<>();
    private @Nullable JChannel channel;
    private @Nullable Address peer;

    JGroupsEndpoint(Setup setup) throws IOException {
        this.setup = setup;
        bridge = new CallbackBridge(setup.sink());
        host = setup.host();
        port = FreePort.on(setup.host()); // It binds only when it joins, and must know the other's port by then.
    }

    @Override
    public String ports() {
        return Integer.toString(port);
    }

    @Override
    public void connect(String peerPorts) throws IOException {
        try {
            channel = stack(Integer.parseInt(peerPorts));
            channel.setReceiver(this).connect("bench");
            joined.join();
        } catch (Exception failure) {
            throw new IOException("JGroups cannot join: " + failure, failure);
        }
    }

    /** The responder founds the group at once, and the driver waits to find it. */
    private JChannel stack(int peerPort) throws Exception {
        boolean founds = setup.role() == Role.RESPONDER;
        String front = setup.frontPort() == 0
                ? ""
                : "external_addr='%s' external_port='%d'".formatted(host, setup.frontPort());
        String stack = STACK.formatted(
                host, port, front, host, founds ? port : peerPort, founds ? 1 : 80, founds ? 1 : 20_000);
        return new JChannel(new ByteArrayInputStream(stack.replace('\'', '"').getBytes(StandardCharsets.UTF_8)));
    }

    @Override
    public void viewAccepted(View view) {
        if (view.size() == 2) {
            peer = view.getMembers().get(setup.role() == Role.RESPONDER ? 1 : 0);
            joined.complete(view);
        }
    }

    /** JGroups keeps the array that it is given. */
    @Override
    public void send(ByteBuffer message) throws IOException {
        byte[] copy = Arrays.copyOfRange(message.array(), message.position(), message.limit());
        try {
            Objects.requireNonNull(channel).send(new BytesMessage(peer, copy));
        } catch (Exception failure) {
            throw new IOException("JGroups refused a message: " + failure, failure);
        }
    }

    @Override
    public void receive(Message message) {
        bridge.take(setup.sink().emptyBuffer().put(message.getArray(), message.getOffset(), message.getLength()), this);
    }

    @Override
    public boolean receive() throws IOException {
        bridge.await();
        return true;
    }
}
