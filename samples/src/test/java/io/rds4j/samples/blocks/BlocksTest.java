package io.rds4j.samples.blocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlocksTest {
    @RegisterExtension
    final Rig rig = new Rig();

    @TempDir
    Path folder;

    private Path directory;
    private RdsNode near;
    private RdsSocket served;
    private Task store;

    @BeforeEach
    void serve() throws Exception {
        directory = Files.createDirectory(folder.resolve("store"));
        near = rig.open(Rig.tcp());
        served = rig.open(Rig.tcp()).bind(0);
        store = rig.start(new BlockStore(served, directory)::run);
    }

    private BlockClient client(BlockClient.Progress progress) throws IOException {
        return new BlockClient(near.bind(0), served.localAddress(), Await.TIMEOUT, progress);
    }

    private BlockClient client() throws IOException {
        return client((bytes, size) -> {});
    }

    private Path file(int size) throws IOException {
        return Files.write(folder.resolve("original"), Traffic.random(size, size));
    }

    private void stop() throws Exception {
        served.close();
        store.join();
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, BlockMessage.WINDOW_BYTES, BlockMessage.WINDOW_BYTES + 1})
    void aFileComesBackThoughTheLinkBreaksAtEveryStep(int size) throws Exception {
        Path original = file(size);
        BlockClient client = client((bytes, total) -> near.resetConnections());
        BlockClient.Result stored = client.put(original, "a name");
        assertThat(client.get("a name", folder.resolve("copy"))).isEqualTo(stored);
        assertThat(stored.size()).isEqualTo(size);
        assertThat(Files.mismatch(original, folder.resolve("copy"))).isEqualTo(-1);
        stop();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "..", "../original", "/etc/passwd", ".hidden", "a\nb"})
    void aNameCannotLeaveTheDirectory(String name) throws Exception {
        Path original = file(1);
        assertThatThrownBy(() -> client().get(name, folder.resolve("copy"))).hasMessageContaining("a name has");
        assertThatThrownBy(() -> client().put(original, name)).hasMessageContaining("a name has");
        stop();
    }

    @Test
    void linksAndDirectoriesAreNeitherServedNorReplaced() throws Exception {
        Path original = file(1);
        Files.createSymbolicLink(directory.resolve("link"), original);
        client().put(original, "plain");
        assertThatThrownBy(() -> client().get("link", folder.resolve("copy")))
                .hasMessageContaining("no file named link");
        assertThatThrownBy(() -> client().put(original, "link")).hasMessageContaining("not a plain file");
        assertThatThrownBy(() -> client().get("plain", directory)).hasMessageContaining("not a plain file");
        stop();
    }

    @Test
    void aFileThatChangesOnItsWayIsNotKept() throws Exception {
        Path stored = Files.write(directory.resolve("name"), new byte[100]);
        BlockClient client = client((bytes, size) -> {
            try (FileChannel file = FileChannel.open(stored, StandardOpenOption.WRITE)) {
                file.write(ByteBuffer.wrap(new byte[] {1}));
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
        assertThatThrownBy(() -> client.get("name", folder.resolve("copy"))).hasMessageContaining("checksums differ");
        assertThat(folder.toFile().list()).containsExactly("store");
        stop();
    }

    @Test
    void aFileThatShrinksOnItsWayIsReported() throws Exception {
        Path stored = Files.write(directory.resolve("name"), new byte[100_000]);
        BlockClient client = client((bytes, size) -> {
            try {
                Files.write(stored, new byte[0]);
            } catch (IOException failure) {
                throw new UncheckedIOException(failure);
            }
        });
        assertThatThrownBy(() -> client.get("name", folder.resolve("copy"))).hasMessageContaining("has shrunk");
        stop();
    }

    @Test
    void anUnfinishedUploadLeavesTheOldFileAndNothingElse() throws Exception {
        Files.writeString(directory.resolve("name"), "old");
        BlockClient client = client((bytes, size) -> served.close());
        assertThatThrownBy(() -> client.put(file(100), "name")).hasMessageContaining("no store has the port");
        store.join();
        assertThat(directory.toFile().list()).containsExactly("name");
        assertThat(directory.resolve("name")).hasContent("old");
    }

    @Test
    void aFileThatIsReplacedKeepsItsPermissions() throws Exception {
        Path source = Files.writeString(folder.resolve("source"), "new");
        Path stored = Files.writeString(directory.resolve("secret"), "old");
        Path copy = Files.writeString(folder.resolve("copy"), "old");
        Files.setPosixFilePermissions(stored, PosixFilePermissions.fromString("rw-------"));
        Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rwxrwx---"));

        client().put(source, "secret");
        client().get("secret", copy);

        assertThat(copy).hasContent("new");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(stored)))
                .isEqualTo("rw-------");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(copy)))
                .isEqualTo("rwxrwx---");
    }

    @Test
    void garbageAndAbsurdSizesGetAnErrorAndTheStoreGoesOn() throws Exception {
        RdsSocket outsider = Rig.bind(near);
        for (ByteBuffer request : List.of(
                ByteBuffer.allocate(0),
                ByteBuffer.allocate(100_000),
                new BlockMessage(BlockMessage.Kind.NEXT, 0, 0, "").toBytes(),
                new BlockMessage(BlockMessage.Kind.PUT, Long.MAX_VALUE, 0, "huge").toBytes())) {
            outsider.send(request, served.localAddress());
            assertThat(BlockMessage.parse(ByteBuffer.wrap(outsider.receive().bytes()))
                            .kind())
                    .isEqualTo(BlockMessage.Kind.ERROR);
        }
        assertThat(client().put(file(1), "name").size()).isOne();
        stop();
    }
}
