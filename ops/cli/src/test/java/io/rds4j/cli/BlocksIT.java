package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Traffic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("cluster")
class BlocksIT extends Commands {
    @ParameterizedTest
    @ValueSource(strings = {"--transport tcp", "--transport ib --adapter soft"})
    void aFileGoesToTheStoreAndBack(String transport) throws Exception {
        byte[] content = Traffic.random(40_000_001, 1);
        Files.write(folder.resolve("original"), content);
        Path directory = Files.createDirectory(folder.resolve("store"));
        Run serve = rds("blocks serve " + transport + " --bind 127.0.0.1@0:4000 store");
        String client = transport + " --bind 127.0.0.1@0 --store " + serve.address();
        CRC32C checksum = new CRC32C();
        checksum.update(content);
        String line = "%08x 40000001 name\n".formatted(checksum.getValue());

        Run put = rds("blocks put " + client + " original name").exits(0);
        assertThat(put.out()).isEqualTo(line);
        assertThat(put.err()).as("off a terminal").doesNotContain("%", "\r");
        assertThat(rds("blocks get " + client + " name copy").exits(0).out()).isEqualTo(line);
        assertThat(Files.mismatch(folder.resolve("copy"), folder.resolve("original")))
                .isEqualTo(-1);
        assertThat(rds("blocks get " + client + " other copy").failure(1))
                .isEqualTo("rds blocks get: the store says: there is no file named other");

        serve.terminate();
        serve.exits(0);
        assertThat(directory.toFile().list()).containsExactly("name");
    }

    @Test
    void aStoreThatIsNotThereIsNamed() throws Exception {
        String store = vacantNode() + ":4000";
        assertThat(rds("blocks get --timeout 0.5 --bind 127.0.0.1@0 --store " + store + " name copy")
                        .failure(1))
                .contains("no answer from " + store, "refused");
    }
}
