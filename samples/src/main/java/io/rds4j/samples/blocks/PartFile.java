package io.rds4j.samples.blocks;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A file that is being written under a hidden name. It takes its own name only when it is whole. */
final class PartFile implements Closeable {
    private static final Set<StandardOpenOption> OPTIONS =
            Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.READ, StandardOpenOption.WRITE);
    private static final Set<PosixFilePermission> OWNER_ONLY =
            Set.of(PosixFilePermission.OWNER_READ, PosixFilePermission.OWNER_WRITE);

    final FileChannel channel;

    private final Path target;
    private final Path part;
    private final @Nullable PosixFileAttributes replaced;

    PartFile(Path target, long size) throws IOException {
        this.target = target;
        Path directory = target.toAbsolutePath().getParent();
        if (directory == null || !Files.isDirectory(directory)) {
            throw new IOException("there is no directory for " + target);
        }
        if (Files.exists(target, LinkOption.NOFOLLOW_LINKS)
                && !Files.isRegularFile(target, LinkOption.NOFOLLOW_LINKS)) {
            throw new IOException(target.getFileName() + " is there and is not a plain file");
        }
        // A mapped file reports a full disk only as a fault, so ask first.
        if (Files.getFileStore(directory).getUsableSpace() < size) {
            throw new IOException("there is no room for " + size + " bytes");
        }
        part = directory.resolve("." + UUID.randomUUID() + ".part");
        try {
            replaced = attributesOf(target);
            channel = replaced == null
                    ? FileChannel.open(part, OPTIONS)
                    : FileChannel.open(part, OPTIONS, PosixFilePermissions.asFileAttribute(OWNER_ONLY));
        } catch (IOException failure) {
            throw new IOException("cannot make a file in the directory of " + target.getFileName(), failure);
        }
    }

    private static @Nullable PosixFileAttributes attributesOf(Path file) throws IOException {
        PosixFileAttributeView view = Files.getFileAttributeView(file, PosixFileAttributeView.class);
        return view != null && Files.exists(file) ? view.readAttributes() : null;
    }

    private void inherit(PosixFileAttributes old) throws IOException {
        PosixFileAttributeView view =
                Files.getFileAttributeView(part, PosixFileAttributeView.class, LinkOption.NOFOLLOW_LINKS);
        try {
            view.setPermissions(old.permissions());
            view.setGroup(old.group());
            view.setOwner(old.owner());
        } catch (FileSystemException notAllowed) {
            // Only root may change the owner, other users may set only their own groups, and some file systems have no
            // modes.
        }
    }

    void finish() throws IOException {
        if (replaced != null) {
            inherit(replaced);
        }
        channel.force(true);
        Files.move(part, target, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Removes it, unless it was finished. */
    @Override
    public void close() throws IOException {
        channel.close();
        Files.deleteIfExists(part);
    }
}
