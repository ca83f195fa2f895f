package io.rds4j.trials.jvm;

import io.rds4j.trials.Child;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Loads the project's classes so that each place where a node allocates can be made to run out of heap, once. */
public final class FailingAllocations extends ClassLoader {
    private static final Set<String> ALLOCATING_CALLS = Set.of("stream", "copyOf", "iterator", "toList");
    private static final AtomicInteger PLACES = new AtomicInteger();
    private static final Set<Integer> FAILED = ConcurrentHashMap.newKeySet();
    private static final AtomicBoolean ARMED = new AtomicBoolean();

    private static volatile Thread caller;
    private static volatile boolean onCaller;
    private static final AtomicReference<Throwable> LAST = new AtomicReference<>();

    private FailingAllocations() {
        super(FailingAllocations.class.getClassLoader());
    }

    /** Answers with what the program that the argument names returns for a transport or carrier. */
    public static void main(String[] arguments) throws Exception {
        ClassLoader loader = new FailingAllocations();
        Thread.currentThread().setContextClassLoader(loader);
        Class<?> program = loader.loadClass(arguments[0]);
        Child.serve(words -> ((Callable<?>) program.getConstructor(String.class).newInstance(words[0])).call());
    }

    /** Has the next place fail that has not failed yet, on any thread but the caller's. */
    public static void arm(boolean armed) {
        caller = Thread.currentThread();
        onCaller = false;
        ARMED.set(armed);
    }

    /** As {@link #arm}, but on the caller's thread alone. */
    public static void armForCaller() {
        caller = Thread.currentThread();
        onCaller = true;
        ARMED.set(true);
    }

    public static int failures() {
        return FAILED.size();
    }

    public static Throwable lastFailure() {
        return LAST.get();
    }

    /** The rewritten classes call this. A class that fails to initialize stays broken, so initializers are spared. */
    public static void onAllocation(int place) {
        if (ARMED.get()
                && !FAILED.contains(place)
                && Thread.currentThread().equals(caller) == onCaller
                && StackWalker.getInstance()
                        .walk(frames ->
                                frames.noneMatch(frame -> frame.getMethodName().equals("<clinit>")))
                && ARMED.getAndSet(false)) {
            FAILED.add(place);
            OutOfMemoryError full = new OutOfMemoryError("on purpose");
            LAST.set(full);
            throw full;
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.startsWith("io.rds4j.") || name.equals(FailingAllocations.class.getName())) {
            return super.loadClass(name, resolve);
        }
        synchronized (getClassLoadingLock(name)) {
            Class<?> loaded = findLoadedClass(name);
            return loaded != null ? loaded : findClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream in = getResourceAsStream(name.replace('.', '/') + ".class")) {
            if (in == null) {
                throw new ClassNotFoundException(name);
            }
            byte[] code = name.matches("io\\.rds4j\\.(core|ib|rpc)\\.(?!testing).*") ? rewrite(in) : in.readAllBytes();
            return defineClass(name, code, 0, code.length);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static byte[] rewrite(InputStream in) throws IOException {
        ClassWriter out = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        ClassVisitor rewriter = new ClassVisitor(Opcodes.ASM9, out) {
            @Override
            public MethodVisitor visitMethod(int access, String name, String type, String signature, String[] thrown) {
                return new Marker(super.visitMethod(access, name, type, signature, thrown));
            }
        };
        new ClassReader(in).accept(rewriter, 0);
        return out.toByteArray();
    }

    private static final class Marker extends MethodVisitor {
        Marker(MethodVisitor out) {
            super(Opcodes.ASM9, out);
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            super.visitTypeInsn(opcode, type); // First, since stack maps name a new object by this instruction's place.
            markIf(opcode == Opcodes.NEW || opcode == Opcodes.ANEWARRAY);
        }

        @Override
        public void visitIntInsn(int opcode, int operand) {
            markIf(opcode == Opcodes.NEWARRAY);
            super.visitIntInsn(opcode, operand);
        }

        /** Even a lambda that captures nothing allocates, when it is first linked. */
        @Override
        public void visitInvokeDynamicInsn(String name, String type, Handle linker, Object... arguments) {
            markIf(true);
            super.visitInvokeDynamicInsn(name, type, linker, arguments);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String type, boolean isInterface) {
            markIf(owner.startsWith("java/util") && ALLOCATING_CALLS.contains(name));
            super.visitMethodInsn(opcode, owner, name, type, isInterface);
        }

        private void markIf(boolean allocates) {
            if (allocates) {
                mv.visitLdcInsn(PLACES.getAndIncrement());
                mv.visitMethodInsn(
                        Opcodes.INVOKESTATIC,
                        Type.getInternalName(FailingAllocations.class),
                        "onAllocation",
                        "(I)V",
                        false);
            }
        }
    }
}
