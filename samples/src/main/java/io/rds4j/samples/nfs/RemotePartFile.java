package io.rds4j.samples.nfs;

import io.rds4j.RdsAddress;
import io.rds4j.rpc.CallOptions;
import io.rds4j.rpc.RpcClient;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A file on the server that is being written under a hidden name. It takes its own name only when it is whole. */
final class RemotePartFile implements Closeable {
    private static final int NEW_FILE_MODE = 0644;
    private static final int PERMISSIONS = 0777;

    /** The upload may have failed because the server is gone. */
    private static final CallOptions BRIEFLY = CallOptions.DEFAULT.withTimeout(Duration.ofSeconds(5));

    private final RpcClient rdma;
    private final RdsAddress server;
    private final String path;
    private final Nfs3.Name target;
    private final Nfs3.Name part;
    private final Nfs3.@Nullable Attributes replaced;
    private boolean finished;

    /** Checks that the target may be replaced, and makes nothing yet. The path is for messages. */
    RemotePartFile(RpcClient rdma, RdsAddress server, Nfs3.Name target, String path) throws IOException {
        this.rdma = rdma;
        this.server = server;
        this.path = path;
        this.target = target;
        part = new Nfs3.Name(target.directory(), "." + UUID.randomUUID() + ".part");
        Result<Nfs3.Found> found = rdma.call(server, Nfs3.LOOKUP, target);
        replaced = found.status() == Result.NO_SUCH_FILE
                ? null
                : checkReplaceable(found.orThrow(path).file());
    }

    /** A rename would also replace a link, or a file that is protected from writing. */
    private Nfs3.Attributes checkReplaceable(ByteBuffer file) throws IOException {
        Nfs3.Attributes attributes = rdma.call(server, Nfs3.GETATTR, file).orThrow(path);
        if (attributes.type() != Nfs3.REGULAR_FILE) {
            throw new FileSystemException(path, null, "it exists, and is no regular file");
        }
        Nfs3.Granted granted = rdma.call(server, Nfs3.ACCESS, new Nfs3.Access(file, Nfs3.MAY_MODIFY))
                .orThrow(path);
        if ((granted.rights() & Nfs3.MAY_MODIFY) == 0) {
            throw new FileSystemException(path, null, "permission denied");
        }
        return attributes;
    }

    /** Makes it, with the permissions of the file that it will replace, and returns its handle. */
    ByteBuffer create() throws IOException {
        int mode = replaced == null ? NEW_FILE_MODE : replaced.mode() & PERMISSIONS;
        Nfs3.Create create = new Nfs3.Create(part, Nfs3.GUARDED, Nfs3.NewAttributes.ofMode(mode));
        Optional<ByteBuffer> made =
                rdma.call(server, Nfs3.CREATE, create).orThrow(path).file();
        ByteBuffer file = made.isPresent()
                ? made.get()
                : rdma.call(server, Nfs3.LOOKUP, part).orThrow(path).file();
        // Only root may change the owner, and other users may set only their own groups.
        if (replaced != null && !setOwners(file, Optional.of(replaced.owner()), replaced.group())) {
            setOwners(file, Optional.empty(), replaced.group());
        }
        return file;
    }

    private boolean setOwners(ByteBuffer file, Optional<Integer> owner, int group) throws IOException {
        Nfs3.SetAttributes change = new Nfs3.SetAttributes(file, Nfs3.NewAttributes.ofOwners(owner, group), false);
        return rdma.call(server, Nfs3.SETATTR, change).status() == 0;
    }

    void finish() throws IOException {
        rdma.call(server, Nfs3.RENAME, new Nfs3.Rename(part, target)).orThrow(path);
        finished = true;
    }

    /** Removes it, unless it was finished. It does so even on a thread that was interrupted. */
    @Override
    public void close() throws IOException {
        if (finished) {
            return;
        }
        boolean interrupted = Thread.interrupted();
        try {
            rdma.call(server, Nfs3.REMOVE, part, BRIEFLY);
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
