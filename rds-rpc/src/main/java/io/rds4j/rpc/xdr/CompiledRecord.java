package io.rds4j.rpc.xdr;

import static java.lang.invoke.MethodHandles.catchException;
import static java.lang.invoke.MethodHandles.filterArguments;
import static java.lang.invoke.MethodHandles.filterReturnValue;
import static java.lang.invoke.MethodHandles.foldArguments;
import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A {@link RecordCodec} as one method handle for each direction.
 *
 * <p>The JVM compiles a busy handle with all that is bound to it as constants, and takes the fields of records and lambdas as
 * constant too. So the members' codecs are inlined, and numbers are not boxed. The parts are joined by combinators, which are
 * always inlined. A Java method in their place would be shared by all codecs, and may compile too big for that.
 */
record CompiledRecord<R extends Record>(XdrSize size, MethodHandle encoder, MethodHandle decoder)
        implements XdrCodec<R> {
    private static final MethodHandles.Lookup LOOKUP = MethodHandles.lookup();
    private static final MethodType ENCODE = methodType(void.class, XdrEncoder.class, Object.class);
    private static final MethodType DECODE = methodType(Object.class, XdrDecoder.class);
    private static final MethodType CHECK = methodType(Object.class, Object.class);
    private static final MethodType EXPLAIN = methodType(RuntimeException.class, Throwable.class);

    static <R extends Record> CompiledRecord<R> of(RecordCodec<R> source) throws ReflectiveOperationException {
        MethodHandle encoder = MethodHandles.empty(ENCODE);
        MethodHandle decoder = erased(LOOKUP.unreflectConstructor(source.constructor));
        decoder = translating(decoder, Throwable.class, source, "refused");
        decoder = MethodHandles.dropArguments(decoder, source.members.size(), XdrDecoder.class);
        // The fold that is made last runs first.
        for (int i = source.members.size() - 1; i >= 0; i--) {
            RecordMember member = source.members.get(i);
            encoder = foldArguments(encoder, encoderOf(member));
            // A number is unboxed before the next member is decoded, so that the JIT can drop the box.
            MethodType unboxed = DECODE.changeReturnType(decoder.type().parameterType(i));
            decoder = foldArguments(decoder, i, decoderOf(member).asType(unboxed));
        }
        // A value of another class fails a cast, as with any codec.
        encoder = encoder.asType(ENCODE.changeParameterType(1, source.constructor.getDeclaringClass()))
                .asType(ENCODE);
        return new CompiledRecord<>(source.size(), encoder, decoder);
    }

    @Override
    public void encode(XdrEncoder out, R value) {
        try {
            encoder.invokeExact(out, (Object) value);
        } catch (Throwable failure) {
            throw CompiledRecord.<RuntimeException>rethrow(failure);
        }
    }

    @Override
    @SuppressWarnings("unchecked") // The handle ends in the record's constructor.
    public R decode(XdrDecoder in) {
        try {
            return (R) (Object) decoder.invokeExact(in);
        } catch (Throwable failure) {
            throw CompiledRecord.<RuntimeException>rethrow(failure);
        }
    }

    private static MethodHandle encoderOf(RecordMember member) throws ReflectiveOperationException {
        MethodHandle get = translating(
                        erased(LOOKUP.unreflect(member.accessor())), Throwable.class, member, "unreadable")
                .asType(CHECK);
        if (!member.primitive()) {
            get = filterReturnValue(get, LOOKUP.bind(member, "checkToEncode", CHECK));
        }
        MethodHandle put = member.codec() instanceof FunctionCodec<?> functions
                ? LOOKUP.findVirtual(BiConsumer.class, "accept", ENCODE.erase()).bindTo(functions.encoder())
                : LOOKUP.findVirtual(XdrCodec.class, "encode", ENCODE).bindTo(inlinable(member.codec()));
        return translating(filterArguments(put.asType(ENCODE), 1, get), ClassCastException.class, member, "mistyped");
    }

    private static MethodHandle decoderOf(RecordMember member) throws ReflectiveOperationException {
        MethodHandle get = member.codec() instanceof FunctionCodec<?> functions
                ? LOOKUP.findVirtual(Function.class, "apply", DECODE.erase()).bindTo(functions.decoder())
                : LOOKUP.findVirtual(XdrCodec.class, "decode", DECODE).bindTo(inlinable(member.codec()));
        return filterReturnValue(get.asType(DECODE), LOOKUP.bind(member, "checkDecoded", CHECK));
    }

    private static XdrCodec<?> inlinable(XdrCodec<?> codec) throws ReflectiveOperationException {
        return codec instanceof RecordCodec<?> nested ? nested.compile() : codec;
    }

    /** Makes every reference type {@code Object}, since this module may not be able to name the record's. */
    private static MethodHandle erased(MethodHandle handle) {
        return handle.asFixedArity().asType(handle.type().erase());
    }

    /** Catches a kind of failure, and throws what a method of {@code owner} makes of it. */
    private static MethodHandle translating(
            MethodHandle target, Class<? extends Throwable> caught, Object owner, String method)
            throws ReflectiveOperationException {
        MethodHandle thrower = MethodHandles.throwException(target.type().returnType(), RuntimeException.class);
        return catchException(target, caught, filterReturnValue(LOOKUP.bind(owner, method, EXPLAIN), thrower));
    }

    @SuppressWarnings("unchecked") // What a member's codec threw goes on as it is.
    private static <E extends Throwable> RuntimeException rethrow(Throwable failure) throws E {
        throw (E) failure;
    }
}
