package io.rds4j.rpc.rpcbind;

import io.rds4j.core.concurrent.Deadlines;
import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.spi.RpcbindLocation;
import io.rds4j.rpc.tcp.BlockingClient;
import io.rds4j.rpc.xdr.Xdr;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** rpcbind's procedures, and how to connect to it. */
final class Rpcbind {

    private static final Program PROGRAM = new Program(100_000, 3);

    static final Procedure<RpcbindEntry, Boolean> SET = PROGRAM.procedure(1, RpcbindEntry.CODEC, Xdr.BOOL);
    static final Procedure<RpcbindEntry, Boolean> UNSET = PROGRAM.procedure(2, RpcbindEntry.CODEC, Xdr.BOOL);
    static final Procedure<@Nullable Void, List<RpcbindEntry>> DUMP =
            PROGRAM.<@Nullable Void, List<RpcbindEntry>>procedure(
                    4, Xdr.VOID, Xdr.linkedList(RpcbindEntry.CODEC, 1 << 20));

    private Rpcbind() {}

    /** Connects. The location's timeout covers all calls of the returned client. */
    static BlockingClient connect(RpcbindLocation location) throws IOException {
        long deadline = Deadlines.after(location.timeout().toNanos());
        StringJoiner failures = new StringJoiner(" or ", "it is not running at ", "");
        for (SocketAddress address : location.addresses()) {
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
