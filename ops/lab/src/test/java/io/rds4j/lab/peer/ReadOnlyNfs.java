package io.rds4j.lab.peer;

import io.rds4j.NodeAddress;
import io.rds4j.samples.nfs.MemoryServer;
import java.nio.file.Files;
import java.nio.file.Path;

/** Takes an address, an adapter and some files, and serves those over NFS until it is stopped. NFS and MOUNT are on port 20049. */
public final class ReadOnlyNfs {
    /** So many more names make a listing too long to go inline. */
    public static final int EMPTY_FILES = 300;

    private ReadOnlyNfs() {}

    public static void main(String[] arguments) throws Exception {
        try (MemoryServer server = new MemoryServer(NodeAddress.parse(arguments[0]), arguments[1], 20049, false)) {
            for (int i = 2; i < arguments.length; i++) {
                server.store(arguments[i], Files.readAllBytes(Path.of(arguments[i])));
            }
            for (int i = 0; i < EMPTY_FILES; i++) server.store("empty-" + i, new byte[0]);
            System.out.println("ready");
            Thread.sleep(Long.MAX_VALUE);
        }
    }
}
