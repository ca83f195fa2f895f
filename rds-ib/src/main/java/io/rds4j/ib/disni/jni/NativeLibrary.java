package io.rds4j.ib.disni.jni;

import com.ibm.disni.verbs.RdmaProvider;
import io.rds4j.NoDeviceException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Loads libdisni from the jar, or says what stands in the way. */
public final class NativeLibrary {
    private static final String DIRECTORY = "linux-" + System.getProperty("os.arch") + "/";
    private static final String LIBRARY = DIRECTORY + "libdisni.so";
    private static final int FIRST_JDK_WITH_NATIVE_ACCESS_CHECKS = 24;

    private static boolean loaded;

    private NativeLibrary() {}

    public static synchronized void load() throws NoDeviceException {
        if (loaded) {
            return;
        }
        if (!hasFlags()) {
            throw new NoDeviceException(flagsAdvice(), new IllegalAccessException("DiSNI may not use sun.nio.ch"));
        }
        try {
            extractAndLoad();
            RdmaProvider.provider();
            loaded = true;
        } catch (NoDeviceException missing) {
            throw missing;
        } catch (IllegalCallerException | ExceptionInInitializerError denied) {
            throw new NoDeviceException(flagsAdvice(), denied);
        } catch (IOException | LinkageError failure) {
            throw new NoDeviceException(
                    "cannot load libdisni, which needs libibverbs, librdmacm and a java.io.tmpdir that is writable"
                            + " and not noexec: " + failure.getMessage(),
                    failure);
        }
    }

    /** Returns what is known to stand in the way, without loading anything. */
    public static List<String> obstacles() {
        List<String> obstacles = new ArrayList<>();
        if (NativeLibrary.class.getResource(LIBRARY) == null) {
            obstacles.add(buildAdvice());
        }
        if (!hasFlags()) {
            obstacles.add(flagsAdvice());
        }
        return obstacles;
    }

    private static boolean hasFlags() {
        return Object.class.getModule().isExported("sun.nio.ch", RdmaProvider.class.getModule());
    }

    private static String buildAdvice() {
        return "this rds-ib was built without libdisni, because " + whyMissing()
                + "; rebuild it here with gcc, libibverbs-dev and librdmacm-dev installed";
    }

    private static String flagsAdvice() {
        String disni = flagName(RdmaProvider.class.getModule());
        String own = flagName(NativeLibrary.class.getModule());
        String flags = "--add-exports java.base/sun.nio.ch=" + disni;
        if (Runtime.version().feature() >= FIRST_JDK_WITH_NATIVE_ACCESS_CHECKS) {
            flags += " --enable-native-access=" + (own.equals(disni) ? own : own + "," + disni);
        }
        return "RDMA needs the JVM to be started with " + flags;
    }

    private static String flagName(Module module) {
        return module.isNamed() ? module.getName() : "ALL-UNNAMED";
    }

    @SuppressWarnings("restricted") // Loading native code is this class's job.
    private static void extractAndLoad() throws IOException {
        try (InputStream library = NativeLibrary.class.getResourceAsStream(LIBRARY)) {
            if (library == null) {
                throw new NoDeviceException(buildAdvice(), new FileNotFoundException(LIBRARY));
            }
            // Written in place, so that the file stays readable by its owner alone.
            Path file = Files.createTempFile("librds4j", ".so");
            try {
                try (OutputStream out = Files.newOutputStream(file)) {
                    library.transferTo(out);
                }
                System.load(file.toAbsolutePath().toString());
            } finally {
                Files.delete(file);
            }
        }
    }

    private static String whyMissing() {
        try (InputStream reason = NativeLibrary.class.getResourceAsStream(DIRECTORY + "missing.txt")) {
            return reason == null
                    ? "it was not built on Linux for " + System.getProperty("os.arch")
                    : new String(reason.readAllBytes(), StandardCharsets.UTF_8).strip();
        } catch (IOException unreadable) {
            return "of something that cannot be read back (" + unreadable.getMessage() + ")";
        }
    }
}
