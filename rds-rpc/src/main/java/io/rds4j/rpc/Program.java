package io.rds4j.rpc;

import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import org.jspecify.annotations.Nullable;

/**
 * One version of a set of procedures. Both numbers are unsigned.
 *
 * @param number those from {@code 0x20000000} to {@code 0x3fffffff} are for anyone to choose
 */
public record Program(int number, int version) {
    /** Names one of its procedures. For several arguments, use a record. */
    public <A extends @Nullable Object, R extends @Nullable Object> Procedure<A, R> procedure(
            int procedureNumber, XdrCodec<A> arguments, XdrCodec<R> result) {
        return new Procedure<>(this, procedureNumber, arguments, result, false);
    }

    /** Returns procedure 0, which takes null and does nothing. A server of the program answers it with no handler. */
    public Procedure<@Nullable Void, @Nullable Void> ping() {
        return this.<@Nullable Void, @Nullable Void>procedure(0, Xdr.VOID, Xdr.VOID)
                .idempotent();
    }

    @Override
    public String toString() {
        return "program " + Integer.toUnsignedString(number) + " version " + Integer.toUnsignedString(version);
    }
}
