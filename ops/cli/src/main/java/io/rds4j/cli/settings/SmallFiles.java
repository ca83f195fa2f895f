package io.rds4j.cli.settings;

import java.io.BufferedInputStream;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Reads the files that settings name. A pipe gives its bytes only once, so they are kept for the life of the process. */
public final class SmallFiles {
    private static final Map<Path, byte[]> PIPES = new ConcurrentHashMap<>();

    private SmallFiles() {}

    /** Returns the file's bytes, or throws a one-line error that names the file. */
    public static byte[] read(Path file, int maxMebibytes) throws IOException {
        byte[] kept = PIPES.get(file);
        if (kept != null) {
            return kept.clone();
        }
        int most = maxMebibytes << 20;
        boolean pipe = Files.exists(file) && !Files.isRegularFile(file);
        byte[] bytes;
        // Without the buffer, readNBytes asks for the position, which a pipe does not have.
        try (InputStream in = new BufferedInputStream(new FileInputStream(file.toFile()))) {
            bytes = in.readNBytes(most + 1);
        } catch (FileNotFoundException named) {
            String problem = Files.notExists(file) ? file + ": there is no such file" : named.getMessage();
            throw new IOException("cannot read " + problem, named);
        } catch (IOException failure) {
            throw new IOException("cannot read " + file + ": " + failure.getMessage(), failure);
        }
        if (bytes.length > most) {
            throw new IOException(file + " is over " + maxMebibytes + " MiB");
        }
        if (pipe && bytes.length > 0) {
            PIPES.put(file, bytes.clone());
        }
        return bytes;
    }

    /** Returns whether it has been read, and was a pipe. */
    static boolean wasPipe(Path file) {
        return PIPES.containsKey(file);
    }

    /** Returns whether the file exists, or was a pipe that has been read. */
    public static boolean exists(Path file) {
        return wasPipe(file) || Files.exists(file, LinkOption.NOFOLLOW_LINKS);
    }
}
