package io.rds4j.cli.settings;

import io.rds4j.RdsNode;
import io.rds4j.cli.console.CommandFailure;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The file of cluster secrets: one on a line, and at most two. No message quotes it. */
public final class SecretFile {
    private static final Logger LOG = LoggerFactory.getLogger(SecretFile.class);
    private static final String HOW = "; make a secret with 'openssl rand -hex 32'";

    private final Path file;
    private final RawValue name;
    private final Reloader reloader = new Reloader("the cluster secret as it was");
    private List<String> secrets;

    /** Reads the file, or throws a one-line error. {@code name} is the setting that named the file. */
    public SecretFile(Path file, RawValue name) throws CommandFailure {
        this.file = file;
        this.name = name;
        if (!SmallFiles.exists(file)) {
            throw name.refusal("there is no such file, or its directory is closed to this user;"
                    + " the value is not shown, in case it is the secret itself");
        }
        secrets = read();
    }

    /** Logs anything surprising about the file. A command calls it once. */
    public void announce() {
        if (secrets.size() == 2) {
            LOG.info("Loaded {}: it has two secrets, and either lets a peer in", file);
        }
        if (everyoneMayWrite()) {
            LOG.warn("Every user may write {}, and so choose the cluster secret; run 'chmod o-w' on it", file);
        }
    }

    private boolean everyoneMayWrite() {
        try {
            return Files.isRegularFile(file)
                    && Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_WRITE);
        } catch (IOException | UnsupportedOperationException noMode) {
            return false;
        }
    }

    /** Gives a builder the secrets to begin with. Call it before {@link #watch}. */
    public void applyTo(RdsNode.Builder builder) {
        if (secrets.size() == 1) {
            builder.clusterSecret(bytes(secrets.get(0)));
        } else {
            builder.clusterSecret(bytes(secrets.get(0)), bytes(secrets.get(1)));
        }
    }

    /** Passes each change on to a node, until the process ends. A pipe is not watched. */
    public void watch(RdsNode node) {
        if (!SmallFiles.wasPipe(file)) {
            Reloader.repeat("rds-secret-watch", () -> reload(node));
        }
    }

    void reload(RdsNode node) {
        reloader.attempt(() -> {
            List<String> next = read();
            if (next.equals(secrets)) {
                return;
            }
            if (next.size() == 1) {
                node.rotateClusterSecret(bytes(next.get(0)));
            } else {
                node.rotateClusterSecret(bytes(next.get(0)), bytes(next.get(1)));
            }
            secrets = next;
            LOG.info("Loaded {} again: it has {}", file, next.size() == 1 ? "one secret" : "two secrets");
        });
    }

    private List<String> read() throws CommandFailure {
        List<String> found = new ArrayList<>();
        List<String> lines =
                TextFile.read(file, name).lines().map(RawValue::unquote).toList();
        for (int i = 0; i < lines.size(); i++) {
            String line = lines.get(i);
            if (!line.isEmpty() && !line.equals("#") && !line.startsWith("# ")) {
                check(line, file + ", line " + (i + 1));
                if (i + 1 < lines.size() && WrappedSecrets.continues(line, lines.get(i + 1))) {
                    throw name.refusal(file + ", lines " + (i + 1) + " and " + (i + 2)
                            + ": this is one value wrapped at "
                            + line.length() + " columns; join its lines, or make a secret with 'openssl rand -hex 32'."
                            + " If they are two secrets, put an empty line between them");
                }
                found.add(line);
            }
        }
        if (found.isEmpty()) {
            throw name.refusal(file + " has no secret" + HOW);
        }
        if (found.size() > 2) {
            throw name.refusal(file + " has " + found.size() + " secrets, one on each line, and may have two at most");
        }
        return found;
    }

    /** Refuses lines that look like comments or headings. Used as a secret, such a line would be easy to guess. */
    private void check(String line, String location) throws CommandFailure {
        if (line.startsWith("#")) {
            throw name.refusal(location + ": a comment needs a space after '#', and a secret cannot begin with it");
        }
        if (!line.chars().allMatch(c -> c > ' ' && c <= '~')) {
            throw name.refusal(
                    location + ": a secret must be printable ASCII with no spaces, on a line of its own" + HOW);
        }
        try {
            RdsNode.builder().clusterSecret(bytes(line));
        } catch (IllegalArgumentException wrongLength) {
            throw name.refusal(location + ": " + wrongLength.getMessage() + HOW);
        }
    }

    private static byte[] bytes(String secret) {
        return secret.getBytes(StandardCharsets.US_ASCII);
    }
}
