package io.rds4j.cli.tls;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reads PEM files again and again, since watching a directory misses files that are swapped through links. */
public final class PemWatch {
    private static final Logger LOG = LoggerFactory.getLogger(PemWatch.class);
    private static final long PERIOD_SECONDS = 2;

    private Credentials current;
    private Credentials.Loaded loaded;
    private @Nullable String lastProblem;

    /** Reads the files, and throws with one line for the user if they cannot be used. */
    public PemWatch(Path chain, Path key, Path authorities) throws IOException {
        current = Credentials.read(chain, key, authorities);
        loaded = current.load();
    }

    /** Returns the context to begin with. Call it before {@link #start}. */
    public SSLContext context() {
        return loaded.context();
    }

    /** Passes on each change until the process ends. */
    public void start(Consumer<SSLContext> onChange) {
        Thread thread = new Thread(() -> watch(onChange), "rds-pem-watch");
        thread.setDaemon(true);
        thread.start();
    }

    private void watch(Consumer<SSLContext> onChange) {
        try {
            while (true) {
                TimeUnit.SECONDS.sleep(PERIOD_SECONDS);
                look(onChange);
            }
        } catch (InterruptedException ended) {
            Thread.currentThread().interrupt();
        }
    }

    void look(Consumer<SSLContext> onChange) {
        try {
            Credentials next = current.readAgain();
            // Unchanged files may hold a renewal that was not yet valid when they were loaded.
            if (!next.equals(current) || !Chains.isCurrent(loaded.certificate())) {
                loaded = next.load();
                current = next;
                onChange.accept(loaded.context());
                LOG.info("The TLS files have been loaded again, and links are being made again with them");
            }
            lastProblem = null;
        } catch (IOException | RuntimeException problem) {
            if (!Objects.equals(problem.getMessage(), lastProblem)) {
                LOG.warn("Keeping the TLS files as they were: {}", problem.getMessage());
            }
            lastProblem = problem.getMessage();
        }
    }
}
