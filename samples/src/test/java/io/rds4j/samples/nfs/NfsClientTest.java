package io.rds4j.samples.nfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.rds4j.NodeAddress;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcClient;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.ReadableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** The sample against a server of ours, on the soft adapter. */
class NfsClientTest {
    private static final NodeAddress LOOPBACK = NodeAddress.parse("127.0.0.1@0");
    private static final int BLOCK = 8192;
    private static final byte[] OLD = {1, 2, 3};

    private final MemoryServer server = new MemoryServer(LOOPBACK, 0, true);
    private final RpcClient tcp = RpcClient.open(Carrier.tcp("127.0.0.1"));
    private final RpcClient rdma = RpcClient.open(Carrier.rdma(LOOPBACK, "soft"));
    private final NfsClient client;

    NfsClientTest() throws IOException {
        server.blockBytes = BLOCK;
        client = mount("/export");
    }

    @AfterEach
    void close() {
        rdma.close();
        tcp.close();
        server.close();
    }

    @Test
    void filesGoThereAndBackAndEachReplacesALargerOne() throws IOException {
        for (int size : new int[] {9 * BLOCK + 1, 4 * BLOCK, BLOCK, 4097, 1, 0}) roundTrip(size);
    }

    @Test
    void shortReadsAndWritesAreCompleted() throws IOException {
        server.movedBytes = 3001;

        roundTrip(5 * BLOCK + 3);
    }

    @Test
    void aListingTakesSeveralLongReplies() throws IOException {
        List<String> names =
                IntStream.range(0, 450).mapToObj(i -> "é file number " + i).toList();
        server.store(".", new byte[0]);
        names.forEach(name -> server.store(name, new byte[0]));
        List<String> listed = new ArrayList<>();

        client.list("/", listed::add);

        assertThat(listed).isEqualTo(names);
    }

    @Test
    void aRefusalNamesThePathAndTheCause() {
        server.store("file", new byte[1]);

        assertThatThrownBy(() -> mount("/other")).hasMessage("/other: no such file or directory");
        assertThatThrownBy(() -> get("none")).hasMessage("none: no such file or directory");
        assertThatThrownBy(() -> get("/")).hasMessage("/: is a directory");
        assertThatThrownBy(() -> get("file/x")).hasMessage("file/x: not a directory");
        assertThatThrownBy(() -> put("file/", new byte[1])).hasMessage("file/: a file's name is missing");
    }

    @Test
    void aServerThatGetsNowhereOrKeepsNothingIsAnError() {
        server.store("file", new byte[1]);
        server.stability = 0;
        assertThatThrownBy(() -> put("other", new byte[1])).hasMessageContaining("stable");

        server.movedBytes = 0;
        server.pageEntries = 0;
        assertThatThrownBy(() -> get("file")).hasMessageContaining("read nothing");
        assertThatThrownBy(() -> put("other", new byte[1])).hasMessageContaining("miscounted");
        assertThatThrownBy(() -> client.list("", name -> {})).hasMessageContaining("no further");
    }

    @Test
    void theCallsThatNameFilesAreNeverRepeated() {
        assertThat(Nfs3.CREATE.isIdempotent()).isFalse();
        assertThat(Nfs3.RENAME.isIdempotent()).isFalse();
        assertThat(Nfs3.WRITE.isIdempotent()).isTrue();
    }

    @Test
    void aPutThatFailsLeavesTheOldFileAndNothingElse() {
        server.store("file", OLD);
        server.roomBytes = 2 * BLOCK;

        assertThatThrownBy(() -> put("file", new byte[3 * BLOCK])).hasMessage("file: no space left on the server");
        assertThatThrownBy(() -> put("new", new byte[3 * BLOCK])).hasMessage("new: no space left on the server");
        assertThatThrownBy(() -> client.put("file", inputThatEnds(() -> {
                    throw new IllegalStateException("as the test asks");
                })))
                .hasMessage("as the test asks");
        assertThatThrownBy(() -> client.put("file", inputThatEnds(Thread.currentThread()::interrupt)))
                .isInstanceOf(IOException.class);

        assertThat(Thread.interrupted()).isTrue();
        assertThat(server.names()).containsExactly("file");
        assertThat(server.file("file")).isEqualTo(OLD);
    }

    @Test
    void readersSeeTheOldFileUntilTheNewOneIsWhole() throws IOException {
        server.store("file", OLD);

        client.put("file", inputThatEnds(() -> assertThat(server.file("file")).isEqualTo(OLD)));

        assertThat(server.names()).containsExactly("file");
        assertThat(server.file("file")).hasSize(BLOCK + 1);
    }

    @Test
    void aFileThatIsReplacedKeepsItsModeAndAsMuchOfItsOwnersAsTheServerAllows() throws IOException {
        server.store("file", OLD, 0640, 1000);

        put("file", new byte[1]);
        assertThat(modeAndOwners("file")).containsExactly(0640, 1000, 1000);

        server.mayGiveAway = false;
        put("file", new byte[1]);
        assertThat(modeAndOwners("file")).containsExactly(0640, 0, 1000);

        put("new", new byte[1]);
        assertThat(modeAndOwners("new")).containsExactly(0644, 0, 0);
    }

    @Test
    void onlyARegularFileThatMayBeWrittenIsReplaced() {
        server.store("file", OLD, 0444, 0);

        assertThatThrownBy(() -> put("file", new byte[1])).hasMessage("file: permission denied");
        assertThatThrownBy(() -> put(".", new byte[1])).hasMessage(".: it exists, and is no regular file");
        assertThat(server.file("file")).isEqualTo(OLD);
    }

    private List<Integer> modeAndOwners(String name) {
        Nfs3.Attributes attributes = server.attributes(name);
        return List.of(attributes.mode(), attributes.owner(), attributes.group());
    }

    /** Gives a block and a byte, and runs an action at its end. */
    private static ReadableByteChannel inputThatEnds(Runnable atEnd) {
        return Channels.newChannel(new ByteArrayInputStream(new byte[BLOCK + 1]) {
            @Override
            public synchronized int read(byte[] into, int offset, int length) {
                if (available() == 0) atEnd.run();
                return super.read(into, offset, length);
            }
        });
    }

    private NfsClient mount(String export) throws IOException {
        return new NfsClient(tcp, server.mountAddress(), export, rdma, server.address());
    }

    private void roundTrip(int size) throws IOException {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);

        put("/file", bytes);

        assertArrayEquals(bytes, server.file("file"));
        assertArrayEquals(bytes, get("file"));
    }

    private void put(String path, byte[] bytes) throws IOException {
        client.put(path, Channels.newChannel(new ByteArrayInputStream(bytes)));
    }

    private byte[] get(String path) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        client.get(path, Channels.newChannel(out));
        return out.toByteArray();
    }
}
