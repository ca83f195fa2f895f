package io.rds4j.trials.fuzz;

import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Feeds bytes to our own code, in memory. It throws if the code does anything but work or refuse as it promises to. */
public interface FuzzTarget {
    void feed(byte[] input) throws Exception;

    /** Returns sound inputs to start from. */
    List<byte[]> seeds() throws Exception;

    static List<byte[]> texts(String... texts) {
        return Stream.of(texts)
                .map(text -> text.getBytes(StandardCharsets.UTF_8))
                .toList();
    }

    static byte[] written(Consumer<ByteBuffer> writer) {
        ByteBuffer out = ByteBuffer.allocate(FuzzCommand.MAX_INPUT_BYTES);
        writer.accept(out);
        return Traffic.written(out);
    }
}
