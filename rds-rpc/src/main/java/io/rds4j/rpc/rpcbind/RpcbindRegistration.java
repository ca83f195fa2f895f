package io.rds4j.rpc.rpcbind;

import io.rds4j.RdsException;
import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.core.concurrent.ExitLog;
import io.rds4j.core.concurrent.Threads;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.message.CallRejectedException;
import io.rds4j.rpc.spi.RpcbindLocation;
import io.rds4j.rpc.tcp.BlockingClient;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A server's entries in rpcbind, until it closes or the JVM exits. Thread-safe. */
public final class RpcbindRegistration {
    private static final Logger LOG = LoggerFactory.getLogger(RpcbindRegistration.class);

    /** The part of the timeout that one ping of another server may take. */
    private static final int PINGS_IN_TIMEOUT = 5;

    private final RpcbindLocation rpcbind;
    private final InetSocketAddress listener;
    private final Thread exitHook = Threads.daemon("rds4j-rpc-unregister", this::unregister);

    /** Our entries that may be in rpcbind's table. */
    private final List<RpcbindEntry> entries = new ArrayList<>();

    private RpcbindRegistration(RpcbindLocation rpcbind, InetSocketAddress listener) {
        this.rpcbind = rpcbind;
        this.listener = listener;
    }

    /** Registers all of a listener's programs, or none. */
    public static RpcbindRegistration open(RpcbindLocation rpcbind, List<Program> programs, InetSocketAddress listener)
            throws RdsException {
        RpcbindRegistration registration = new RpcbindRegistration(rpcbind, listener);
        try {
            Runtime.getRuntime().addShutdownHook(registration.exitHook);
        } catch (IllegalStateException exiting) {
            // No hook can be added, so only close() removes the entries.
        }
        try {
            registration.register(programs.stream()
                    .flatMap(program -> RpcbindEntry.of(program, listener).stream())
                    .toList());
            return registration;
        } catch (IOException | CallRejectedException failure) {
            registration.close();
            throw new RdsException(null, "cannot register with rpcbind: " + failure.getMessage(), failure);
        }
    }

    private synchronized void register(List<RpcbindEntry> wanted) throws IOException, CallRejectedException {
        try (BlockingClient client = Rpcbind.connect(rpcbind)) {
            List<RpcbindEntry> stale = new ArrayList<>();
            for (RpcbindEntry held : client.call(Rpcbind.DUMP)) {
                if (wanted.stream().anyMatch(held::hasKeyOf)) {
                    checkStale(held);
                    stale.add(held);
                }
            }
            for (RpcbindEntry held : stale) {
                if (!client.call(Rpcbind.UNSET, held)) {
                    throw new IOException("it keeps another user's stale entry for " + held + remedy(held));
                }
            }
            for (RpcbindEntry entry : wanted) {
                entries.add(entry);
                if (!client.call(Rpcbind.SET, entry)) {
                    throw new IOException("it refused " + entry);
                }
            }
        }
    }

    /** Throws unless the entry's server is surely gone. One that is only slow keeps its entry. */
    private void checkStale(RpcbindEntry held) throws IOException {
        InetSocketAddress theirs = held.listener();
        if (theirs == null || overlapsOurs(theirs) || !isLocal(theirs.getAddress())) {
            return;
        }
        String where = "port " + theirs.getPort() + " of " + theirs.getAddress().getHostAddress();
        long deadline = Deadlines.after(rpcbind.timeout().toNanos() / PINGS_IN_TIMEOUT);
        try (BlockingClient client = new BlockingClient(reachable(theirs), deadline)) {
            client.call(held.program().ping());
        } catch (ConnectException nobodyListens) {
            return;
        } catch (CallRejectedException refusal) {
            Reason reason = refusal.reply().reason();
            if (reason == Reason.PROGRAM_UNAVAILABLE || reason == Reason.VERSION_MISMATCH) {
                return;
            }
        } catch (IOException unclear) {
            throw new IOException(
                    held + " is registered at " + where + ", which is open but answers no ping" + remedy(held),
                    unclear);
        }
        throw new IOException("another server has " + held + ", at " + where);
    }

    private boolean overlapsOurs(InetSocketAddress theirs) {
        return theirs.getPort() == listener.getPort()
                && (theirs.equals(listener)
                        || theirs.getAddress().isAnyLocalAddress()
                        || listener.getAddress().isAnyLocalAddress());
    }

    private static boolean isLocal(InetAddress host) throws IOException {
        return host.isAnyLocalAddress() || host.isLoopbackAddress() || NetworkInterface.getByInetAddress(host) != null;
    }

    private static InetSocketAddress reachable(InetSocketAddress theirs) {
        InetAddress host = theirs.getAddress();
        return host.isAnyLocalAddress()
                ? new InetSocketAddress(host instanceof Inet6Address ? "::1" : "127.0.0.1", theirs.getPort())
                : theirs;
    }

    private static String remedy(RpcbindEntry entry) {
        return "; root can remove it with: rpcinfo -d " + Integer.toUnsignedString(entry.number()) + " "
                + Integer.toUnsignedString(entry.version());
    }

    /**
     * Removes the entries that are still ours. Call it before the port is freed, since the next server there has equal
     * entries.
     */
    public void close() {
        unregister();
        try {
            Runtime.getRuntime().removeShutdownHook(exitHook);
        } catch (IllegalStateException exiting) {
            // The hook runs anyway, and finds nothing to do.
        }
    }

    /** UNSET ignores the address, so the table is read first. */
    private synchronized void unregister() {
        if (entries.isEmpty()) {
            return;
        }
        try (BlockingClient client = Rpcbind.connect(rpcbind)) {
            for (RpcbindEntry held : client.call(Rpcbind.DUMP)) {
                if (entries.stream().anyMatch(held::isSameAs) && !client.call(Rpcbind.UNSET, held)) {
                    warn("it keeps " + held + remedy(held));
                }
            }
        } catch (IOException | CallRejectedException failure) {
            warn(String.valueOf(failure.getMessage()));
        }
        entries.clear();
    }

    private void warn(String problem) {
        ExitLog.warn(LOG, "Cannot unregister port " + listener.getPort() + " from rpcbind: " + problem);
    }
}
