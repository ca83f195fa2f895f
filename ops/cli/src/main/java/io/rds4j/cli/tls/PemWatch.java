package io.rds4j.cli.tls;

import io.rds4j.cli.settings.Reloader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.function.Consumer;
import javax.net.ssl.SSLContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a node's TLS context up to date with its PEM files. */
public final class PemWatch {
    private static final Logger LOG = LoggerFactory.getLogger(PemWatch.class);

    private final Reloader reloader = new Reloader("the TLS files as they were");
    private Credentials current;
    private Credentials.Loaded loaded;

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
        Reloader.repeat("rds-pem-watch", () -> reload(onChange));
    }

    void reload(Consumer<SSLContext> onChange) {
        reloader.attempt(() -> {
            Credentials next = current.readAgain();
            // Unchanged files may hold a renewal that was not yet valid when they were loaded.
            if (!next.equals(current) || !Chains.isCurrent(loaded.certificate())) {
                loaded = next.load();
                current = next;
                onChange.accept(loaded.context());
                LOG.info("The TLS files have been loaded again, and links are being made again with them");
            }
        });
    }
}
