package io.rds4j.rpc.rpcbind;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.tcp.BlockingClient;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Where rpcbind is, and its procedures.
 *
 * @param addresses the first that takes a connection is used
 * @param timeout for all of one registration, or of its removal
 */
public record Rpcbind(List<SocketAddress> addresses, Duration timeout) {
    /** Its socket comes first: only there does it know our user, and so keep others from removing our entries. */
    public static final Rpcbind LOCAL = new Rpcbind(
            List.of(
                    UnixDomainSocketAddress.of("/var/run/rpcbind.sock"),
                    new InetSocketAddress(InetAddress.getLoopbackAddress(), 111)),
            Duration.ofSeconds(5));

    private static final Program PROGRAM = new Program(100_000, 3);

    static final Procedure<RpcbindEntry, Boolean> SET = PROGRAM.procedure(1, RpcbindEntry.CODEC, Xdr.BOOL);
    static final Procedure<RpcbindEntry, Boolean> UNSET = PROGRAM.procedure(2, RpcbindEntry.CODEC, Xdr.BOOL);
    static final Procedure<@Nullable Void, List<RpcbindEntry>> DUMP =
            PROGRAM.<@Nullable Void, List<RpcbindEntry>>procedure(
                    4, Xdr.VOID, Xdr.linkedList(RpcbindEntry.CODEC, 1 << 20));

    long deadline() {
        return Deadlines.after(timeout.toNanos());
    }

    BlockingClient connect(long deadline) throws IOException {
        StringJoiner failures = new StringJoiner(" or ", "it is not running at ", "");
        for (SocketAddress address : addresses) {
            try {
                return new BlockingClient(address, deadline);
            } catch (IOException | UnsupportedOperationException failure) {
                String name = address instanceof InetSocketAddress inet
                        ? inet.getHostString() + ":" + inet.getPort()
                        : address.toString();
                failures.add(name + " (" + failure.getMessage() + ")");
            }
        }
        throw new IOException(failures.toString());
    }
}
