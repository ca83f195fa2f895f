package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.rpc.marshal.ChunkDecoder;
import io.rds4j.rpc.marshal.ChunkEncoder;
import io.rds4j.rpc.message.FailureDetail;
import io.rds4j.rpc.message.LastWords;
import io.rds4j.rpc.xdr.XdrException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;

/** What a server says of calls that get no result: why one failed, and which had begun when it closed. */
final class EndingTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) {
        readDetail(input);
        readLastWords(input);
    }

    private static void readDetail(byte[] input) {
        FailureDetail detail;
        try {
            detail = FailureDetail.read(new ChunkDecoder(ByteBuffer.wrap(input)));
        } catch (XdrException refused) {
            return;
        }
        if (detail != null) {
            assertThat(detail.text()).matches("[^\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]{0,200}");
            assertThat(FailureDetail.read(new ChunkDecoder(ByteBuffer.wrap(encode(detail)))))
                    .isEqualTo(detail);
        }
    }

    private static void readLastWords(byte[] input) {
        ByteBuffer message = ByteBuffer.wrap(input);
        Set<Integer> begun = LastWords.read(message);
        assertThat(message.remaining()).isEqualTo(input.length);
        if (begun != null) {
            ByteBuffer again = LastWords.of(begun);
            assertThat(again.remaining()).isLessThanOrEqualTo(input.length);
            assertThat(LastWords.read(again)).isEqualTo(begun);
        }
    }

    private static byte[] encode(FailureDetail detail) {
        ChunkEncoder out = new ChunkEncoder(1024);
        detail.write(out);
        return FuzzTarget.written(bytes -> bytes.put(out.inline()));
    }

    @Override
    public List<byte[]> seeds() {
        return List.of(
                encode(new FailureDetail(FailureDetail.Kind.REFUSED, 7, "not the primary")),
                encode(new FailureDetail(
                        FailureDetail.Kind.TOO_LATE,
                        0,
                        Character.toString(0x1F600).repeat(200))),
                FuzzTarget.written(out -> out.put(LastWords.of(List.of()))),
                FuzzTarget.written(out -> out.put(LastWords.of(List.of(1, 2, 3)))));
    }
}
