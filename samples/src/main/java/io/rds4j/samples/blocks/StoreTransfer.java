package io.rds4j.samples.blocks;

import io.rds4j.ControlMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import io.rds4j.Region;
import io.rds4j.RegionOption;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The store's side of one client's get or put. It has at most one window open to the client. */
final class StoreTransfer implements Closeable {
    private static final Pattern NAME = Pattern.compile("[^./\\\\\\p{C}][^/\\\\\\p{C}]{0,254}");

    long lastRequestNanos;

    private final RdsSocket socket;
    private final FileChannel file;
    private final @Nullable PartFile upload;
    private final long size;
    private final Checksum checksum = new Checksum();
    private long offset;
    private @Nullable Region window;
    private @Nullable ByteBuffer staging;

    StoreTransfer(RdsSocket socket, Path directory, BlockMessage request) throws IOException {
        this.socket = socket;
        if (!NAME.matcher(request.text()).matches()) {
            throw new IOException("a name has 1 to 255 characters, no slash, and no dot at its start");
        }
        Path path = directory.resolve(request.text());
        if (request.kind() == BlockMessage.Kind.PUT) {
            upload = new PartFile(path, request.size());
            file = upload.channel;
            size = request.size();
        } else if (Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
            upload = null;
            file = FileChannel.open(path, LinkOption.NOFOLLOW_LINKS);
            size = file.size();
        } else {
            throw new IOException("there is no file named " + request.text());
        }
    }

    /** Returns the message that offers the next window, or that ends the transfer if there is none. */
    OutgoingMessage next() throws IOException {
        if (offset == size) {
            if (upload != null) {
                upload.finish();
            }
            return new OutgoingMessage(new BlockMessage(BlockMessage.Kind.DONE, size, checksum.value(), "").toBytes());
        }
        window = openWindow(BlockMessage.windowAt(offset, size));
        return new OutgoingMessage(new BlockMessage(BlockMessage.Kind.WINDOW, size, 0, "").toBytes())
                .with(new ControlMessage.RdmaDest(window.cookie()));
    }

    boolean isDone() {
        return window == null;
    }

    private Region openWindow(int length) throws IOException {
        if (upload == null) {
            return socket.getRegion(file.map(FileChannel.MapMode.READ_ONLY, offset, length), RegionOption.READ);
        }
        if (staging == null) {
            try {
                return socket.getRegion(file.map(FileChannel.MapMode.READ_WRITE, offset, length), RegionOption.WRITE);
            } catch (RdsException refused) {
                // Linux does not let a device write to a mapping of most file systems.
                staging = allocate(length);
            }
        }
        return socket.getRegion(staging.slice(0, length), RegionOption.WRITE);
    }

    private static ByteBuffer allocate(int length) throws IOException {
        try {
            return ByteBuffer.allocateDirect(length);
        } catch (OutOfMemoryError full) {
            throw new IOException("the store has no memory for another upload", full);
        }
    }

    /** Takes the window back, and checks that the client has seen the same bytes. */
    void closeWindow(long clientsChecksum) throws IOException {
        Region used = Objects.requireNonNull(window);
        window = null;
        used.close(); // First, so that the bytes cannot change after they are checked.
        ByteBuffer bytes = used.buffer();
        while (staging != null && bytes.hasRemaining()) {
            file.write(bytes, offset + bytes.position());
        }
        checksum.add(file, bytes.capacity());
        if (checksum.value() != clientsChecksum) {
            throw new IOException(
                    "the checksums differ after byte " + offset + "; the file may have changed meanwhile");
        }
        if (upload != null) {
            file.force(false); // Flush each window, so that the final reply need not wait for the whole file.
        }
        offset += bytes.capacity();
    }

    @Override
    public void close() throws IOException {
        if (window != null) {
            window.close();
        }
        (upload != null ? upload : file).close();
    }
}
