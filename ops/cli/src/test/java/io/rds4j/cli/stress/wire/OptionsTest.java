package io.rds4j.cli.stress.wire;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.cli.stress.Recording;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

public class OptionsTest {
    /** Reads flags that each have a value, such as {@code -t 2 -v 1}. */
    public static Options options(String flags) throws StressException {
        Map<Field, Long> chosen = new EnumMap<>(Map.of(Field.ACTIVE_ADDRESS, 0x7F000001L));
        String[] words = flags.split(" ", -1);
        for (int i = 0; i + 1 < words.length; i += 2) {
            String flag = words[i];
            Field field = Arrays.stream(Field.values())
                    .filter(candidate -> candidate.flag.equals(flag))
                    .findFirst()
                    .orElseThrow();
            chosen.put(field, Long.decode(words[i + 1]));
        }
        return Options.of(chosen);
    }

    @Test
    void theBlockIs59BytesWithNothingAligned() throws Exception {
        byte[] block = options("-M 2 -I 0x102 --rdma-alignment 0x304 --connect-retries 0xF5060708")
                .encode();
        assertThat(block).hasSize(59).endsWith(HexFormat.of().parseHex("02" + "00000102" + "00000304" + "f5060708"));
        assertThat(read(block).unsigned(Field.CONNECT_RETRIES)).isEqualTo(0xF5060708L);
    }

    @ParameterizedTest
    @CsvSource({
        "-z, 32",
        "-R, 33",
        "-V, 34",
        "-v, 35",
        "--show-params, 36",
        "--show-perfdata, 37",
        "--use-cong-monitor, 38",
        "--rdma-use-once, 39",
        "--rdma-use-get-mr, 40",
        "--rdma-use-fence, 41",
        "--rdma-cache-mrs, 42",
        "--rdma-key-o-meter, 43",
        "-o, 45"
    })
    void eachSwitchHasItsByte(String flag, int offset) throws Exception {
        assertThat(Arrays.mismatch(
                        options(flag + " 0").encode(), options(flag + " 1").encode()))
                .isEqualTo(offset);
    }

    @Test
    void byDefaultTheBufferCountIsOneAndThereIsNoRealTimePriority() throws Exception {
        ByteBuffer block = ByteBuffer.wrap(options("").encode());
        assertThat(block.getInt(47)).isEqualTo(1);
        assertThat(block.get(33)).isZero();
    }

    @Test
    void onlyATypeOfServiceBringsTheLongForm() throws Exception {
        byte[] shortForm = options("-t 3 -Q 0").encode();
        byte[] longForm = options("-t 3 -Q 200").encode();
        assertThat(shortForm).hasSize(59);
        assertThat(longForm)
                .isEqualTo(ByteBuffer.allocate(77)
                        .put("2.0.7".getBytes(US_ASCII))
                        .put(16, shortForm)
                        .put(75, (byte) 200)
                        .array());
        Arrays.fill(longForm, 6, 16, (byte) 0xAB);
        assertThat(read(longForm).encode()).isEqualTo(options("-t 3 -Q 200").encode());
        longForm[76] = 1;
        assertThatThrownBy(() -> read(longForm)).hasMessage("async (--async) must be 0, not 1");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0  | 00000000                 | depth (-d) must be from 1 to 65536, not 0
            0  | ffffffff                 | depth (-d) must be from 1 to 65536, not 4294967295
            4  | 0000003b                 | request size (-q) must be from 60 to 1048576, not 59
            4  | 00100001                 | request size (-q) must be from 60 to 1048576, not 1048577
            8  | 80000000                 | ack size (-a) must be from 60 to 1048576, not 2147483648
            12 | 00100001                 | RDMA size (-D) must be from 0 to 1048576, not 1048577
            20 | 00000000                 | active address (-r) must be one IPv4 host, not 0.0.0.0
            20 | e0000001                 | active address (-r) must be one IPv4 host, not 224.0.0.1
            24 | 0000                     | base port (-p) must be from 1 to 65534, not 0
            24 | fffe                     | base port (-p) + tasks (-t) must be at most 65535, not 65536
            26 | 0000                     | tasks (-t) must be from 1 to 512, not 0
            26 | ffff                     | tasks (-t) must be from 1 to 512, not 65535
            39 | 01000101                 | RDMA use-once (--rdma-use-once) cannot go with RDMA cache
            46 | 03                       | RDMA mode (-M) must be from 0 to 2, not 3
            47 | 00000000                 | RDMA buffer count (-I) must be from 1 to 512, not 0
            47 | 00000201                 | RDMA buffer count (-I) must be from 1 to 512, not 513
            51 | 00001001                 | RDMA alignment (--rdma-alignment) must be from 0 to 4096, not 4097
            0  | 000008000010000000000040 | total memory must be at most 8192 MiB, not 8193
            """)
    void anAbsurdBlockIsRefusedByField(int offset, String hex, String problem) throws Exception {
        byte[] block = Recording.of("tcp-stress").block();
        ByteBuffer.wrap(block).put(offset, HexFormat.of().parseHex(hex));
        assertThatThrownBy(() -> read(block))
                .isInstanceOf(StressException.class)
                .hasMessageStartingWith(problem);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -t 512 -d 16              | -t 512 -d 17               | tasks (-t) x tasks x depth (-d) must be at most 4194304
            -t 2 -d 32768 -D 8        | -t 2 -d 32769 -D 8         | must be at most 131072 with RDMA
            -d 2048 -D 8 -I 512       | -d 2049 -D 8 -I 512        | RDMA buffer count (-I) must be at most 1048576
            -d 7 -D 1048576 -I 512    | -d 8 -D 1048576 -I 512     | total memory
            -t 16 -d 31 -q 1048576    | -t 16 -d 32 -q 1048576     | total memory
            """)
    void theLimitsOnProductsAreWhereTheyAreStated(String within, String beyond, String problem) throws Exception {
        assertThat(options(within).encode()).hasSize(59);
        assertThatThrownBy(() -> options(beyond)).hasMessageContaining(problem);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 | 0  | 0 of 59 bytes, at the field depth (-d)
            0 | 10 | 10 of 59 bytes, at the field ack size (-a)
            0 | 58 | 58 of 59 bytes, at the field connect retries (--connect-retries)
            1 | 5  | 5 of 77 bytes, at the field version
            1 | 75 | 75 of 77 bytes, at the field type of service (-Q)
            """)
    void aShortBlockSaysWhereItStops(int typeOfService, int length, String where) throws Exception {
        byte[] cut = Arrays.copyOf(options("-Q " + typeOfService).encode(), length);
        assertThatThrownBy(() -> read(cut)).hasMessage("it stops after " + where);
    }

    private static Options read(byte[] block) throws IOException {
        return Options.read(new ByteArrayInputStream(block));
    }
}
