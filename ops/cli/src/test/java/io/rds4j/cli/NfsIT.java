package io.rds4j.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.samples.nfs.MemoryServer;
import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class NfsIT extends Commands {
    private final MemoryServer server = new MemoryServer(NodeAddress.parse("127.0.0.1@0"), 0, true);
    private final String export = " --adapter soft --port %d --mount-port %d %s:/export"
            .formatted(
                    server.address().port(),
                    server.mountAddress().port(),
                    server.address().node());

    NfsIT() throws IOException {}

    @AfterEach
    void closeServer() {
        server.close();
    }

    @Test
    void aFileGoesThereAndBackAndNamesStayText() throws Exception {
        byte[] bytes = new byte[(1 << 20) + 1];
        new Random(1).nextBytes(bytes);
        server.store("a\u001b[2J\n\u009b\u202e", new byte[0]);

        Run put = rds("nfs put" + export + " file", new String(bytes, ISO_8859_1));
        assertThat(put.exits(0).err() + put.out()).isEmpty();
        Run get = rds("nfs get" + export + " file");
        Run list = rds("nfs list" + export);

        assertThat(get.exits(0).outFile()).hasBinaryContent(bytes);
        assertThat(list.exits(0).out()).isEqualTo("a?[2J???\nfile\n");
    }

    @Test
    void aFailureIsOneLine() throws Exception {
        Run missing = rds("nfs get" + export + " none");
        Run misspelt = rds("nfs get 127.0.0.1 file");

        assertThat(missing.failure(1)).isEqualTo("rds nfs get: none: no such file or directory");
        assertThat(misspelt.failure(2)).endsWith("'127.0.0.1' is not HOST:/EXPORT");
    }

    @Test
    void aSignalEndsAPutAndLeavesTheOldFile() throws Exception {
        server.store("file", new byte[] {'o', 'l', 'd'});
        Run put = rds("nfs put" + export + " file");
        Await.until("the upload has begun", () -> server.names().size() == 2);
        put.type("a part");

        put.terminate();

        assertThat(put.failure(1)).endsWith("stopped before the end");
        assertThat(server.names()).containsExactly("file");
        assertThat(server.file("file")).asString(ISO_8859_1).isEqualTo("old");
    }
}
