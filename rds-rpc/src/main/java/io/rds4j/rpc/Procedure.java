package io.rds4j.rpc;

import io.rds4j.rpc.xdr.XdrCodec;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a client and a server agree on: a procedure's number and types. {@link Program#procedure} makes one. It is immutable.
 *
 * @param <A> its arguments
 * @param <R> its result
 */
public final class Procedure<A extends @Nullable Object, R extends @Nullable Object> {
    private final Program program;
    private final int number;
    private final XdrCodec<A> arguments;
    private final XdrCodec<R> result;
    private final Kind kind;
    private final String name;

    enum Kind {
        PLAIN,
        IDEMPOTENT,
        ONE_WAY
    }

    Procedure(Program program, int number, XdrCodec<A> arguments, XdrCodec<R> result, Kind kind) {
        this(
                program,
                number,
                arguments,
                result,
                kind,
                Integer.toUnsignedString(program.number()) + "." + Integer.toUnsignedString(program.version()) + "."
                        + Integer.toUnsignedString(number));
    }

    private Procedure(Program program, int number, XdrCodec<A> arguments, XdrCodec<R> result, Kind kind, String name) {
        this.name = name;
        this.program = program;
        this.number = number;
        this.arguments = Objects.requireNonNull(arguments, "arguments");
        this.result = Objects.requireNonNull(result, "result");
        this.kind = kind;
    }

    /**
     * Returns a copy whose calls may run more than once. If a broken connection or a restart loses one, the client sends it
     * again, until its deadline. Any other call then fails as {@link RpcException.Reason#LOST}.
     *
     * <p>The delivery that was lost may still run, during the repeat or after it has returned, and so after the caller's later
     * calls. A procedure that would undo those, as truncating a file does, is not idempotent in this sense.
     *
     * @throws IllegalStateException if it is one-way, since a repeat would run out of order
     */
    public Procedure<A, R> idempotent() {
        if (isOneWay()) {
            throw new IllegalStateException(this + " is one-way, and so cannot be idempotent");
        }
        return new Procedure<>(program, number, arguments, result, Kind.IDEMPOTENT, name);
    }

    /**
     * Returns a copy that has a name in metrics and traces. The name is not sent.
     *
     * @throws IllegalArgumentException if it is blank
     */
    public Procedure<A, R> named(String newName) {
        if (newName.isBlank()) {
            throw new IllegalArgumentException("the name of " + this + " is blank");
        }
        return new Procedure<>(program, number, arguments, result, kind, newName);
    }

    /** Returns the name that {@link #named} gave it, or else its program, version and number, as in {@code 100003.3.6}. */
    public String name() {
        return name;
    }

    public boolean isIdempotent() {
        return kind == Kind.IDEMPOTENT;
    }

    /** Returns whether {@link Program#oneWay} made it. */
    public boolean isOneWay() {
        return kind == Kind.ONE_WAY;
    }

    public Program program() {
        return program;
    }

    /** Returns its number, which is unsigned. */
    public int number() {
        return number;
    }

    public XdrCodec<A> arguments() {
        return arguments;
    }

    public XdrCodec<R> result() {
        return result;
    }

    @Override
    public String toString() {
        return "procedure " + Integer.toUnsignedString(number) + " of " + program;
    }
}
