package io.rds4j.rpc.contract;

import io.rds4j.rpc.Procedure;
import io.rds4j.rpc.Program;
import io.rds4j.rpc.RpcServer;
import io.rds4j.rpc.xdr.DeferredBytes;
import io.rds4j.rpc.xdr.Xdr;
import java.nio.ByteBuffer;
import java.util.Random;

/** The program that the tests call. */
public final class Store {
    public static final int MOST_BYTES = 3 << 19;
    public static final Program PROGRAM = new Program(0x2000_0001, 2);

    public static final Procedure<Integer, Integer> INCREMENT = PROGRAM.procedure(1, Xdr.INT, Xdr.INT);
    public static final Procedure<ByteBuffer, ByteBuffer> ECHO =
            PROGRAM.procedure(2, Xdr.bulk(MOST_BYTES), Xdr.bulk(MOST_BYTES));

    /** Its bytes cannot go in chunks, so many of them make a long call and a long reply. */
    public static final Procedure<byte[], byte[]> ECHO_WHOLE =
            PROGRAM.procedure(3, Xdr.opaque(MOST_BYTES), Xdr.opaque(MOST_BYTES));

    // Each test gives these the handlers that it needs.
    public static final Procedure<Integer, Integer> HOLD = PROGRAM.procedure(4, Xdr.INT, Xdr.INT);
    public static final Procedure<DeferredBytes, Integer> PUT = PROGRAM.procedure(5, Xdr.deferred(MOST_BYTES), Xdr.INT);

    private Store() {}

    public static RpcServer.Builder server() {
        return RpcServer.builder()
                .handle(INCREMENT, (number, caller) -> number + 1)
                .handle(ECHO, (bytes, caller) -> bytes)
                .handle(ECHO_WHOLE, (bytes, caller) -> bytes);
    }

    public static byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        new Random(length).nextBytes(bytes);
        return bytes;
    }

    public static ByteBuffer direct(int length) {
        return ByteBuffer.allocateDirect(length).put(0, bytes(length));
    }
}
