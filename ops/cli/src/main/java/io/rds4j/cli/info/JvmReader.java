package io.rds4j.cli.info;

import com.sun.tools.attach.AttachNotSupportedException;
import com.sun.tools.attach.VirtualMachine;
import io.rds4j.cli.console.CommandFailure;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.rmi.server.RMISocketFactory;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import javax.management.JMException;
import javax.management.remote.JMXConnector;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;

/** Reaches a JVM's nodes through the attach API and its local management agent. It changes settings of this whole JVM. */
final class JvmReader {
    /** How long to wait for a node: a process registers its first nodes with JMX half a second after it builds them. */
    private static final long NEW_NODE_NANOS = TimeUnit.MILLISECONDS.toNanos(1500);

    private static final long POLL_MILLIS = 100;

    private final long pid;
    private final Duration timeout;

    JvmReader(long pid, Duration timeout) {
        this.pid = pid;
        this.timeout = timeout;
    }

    /** Signals the process, which must have passed a {@link TargetCheck}. It may block for ever. */
    List<NodeReport> read(Set<Table> tables) throws CommandFailure, InterruptedException {
        String address = startAgent();
        try (JMXConnector connector = connect(address)) {
            long deadline = System.nanoTime() + NEW_NODE_NANOS;
            while (true) {
                List<NodeReport> nodes = NodeReader.read(connector.getMBeanServerConnection(), tables);
                if (!nodes.isEmpty()) {
                    return nodes;
                }
                if (System.nanoTime() - deadline > 0) {
                    throw new CommandFailure("process " + pid
                            + " has no open rds4j node, or runs without java.management or with -Dio.rds4j.jmx=false");
                }
                Thread.sleep(POLL_MILLIS);
            }
        } catch (CommandFailure known) {
            throw known;
        } catch (IOException | JMException failure) {
            throw failure("cannot read the nodes of process " + pid, failure);
        }
    }

    private String startAgent() throws CommandFailure {
        // The attach must time out before we do, so that it removes its trigger file from the JVM's directory.
        System.setProperty("sun.tools.attach.attachTimeout", Long.toString(timeout.toMillis() / 2));
        VirtualMachine jvm;
        try {
            jvm = VirtualMachine.attach(Long.toString(pid));
        } catch (AttachNotSupportedException | IOException failure) {
            throw failure(
                    "cannot attach to process " + pid + ", which may be hung or have attaching disabled", failure);
        }
        try {
            String address = jvm.startLocalManagementAgent();
            jvm.detach();
            return address;
        } catch (IOException failure) {
            throw failure("cannot start JMX in process " + pid + ", whose runtime needs jdk.management.agent", failure);
        }
    }

    @SuppressWarnings("BanJNDI") // An address that holds its stub is not looked up.
    private static JMXConnector connect(String address) throws IOException {
        JMXServiceURL url = new JMXServiceURL(address);
        if (!url.getProtocol().equals("rmi") || !url.getURLPath().startsWith("/stub/")) {
            throw new IOException("its agent's address is not that of a local agent");
        }
        RMISocketFactory.setSocketFactory(new Loopback());
        return JMXConnectorFactory.connect(url);
    }

    private static CommandFailure failure(String what, Exception failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return new CommandFailure(what + ": " + (root.getMessage() == null ? root : root.getMessage()), failure);
    }

    /**
     * Always connects to loopback. The agent advertises {@code java.rmi.server.hostname}, which is often reachable only
     * from outside.
     */
    private static final class Loopback extends RMISocketFactory {
        @Override
        public Socket createSocket(String host, int port) throws IOException {
            return new Socket(InetAddress.getLoopbackAddress(), port);
        }

        @Override
        public ServerSocket createServerSocket(int port) throws IOException {
            throw new IOException("rds info accepts no connection");
        }
    }
}
