package io.rds4j.trials.soak;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.rds4j.Delivery;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;

/**
 * The fate of each datagram from one incarnation of a member to another member. Both write it, and it is mapped, so that it
 * outlives a kill.
 *
 * <pre>datagrams sent (4)  last one read, plus 1 (4)  then for each: outcome (1)  unused (1)  the reader's incarnation, plus 1 (2)</pre>
 */
final class Journal {
    static final int MOST_DATAGRAMS = 100_000_000;

    private static final List<Delivery> OUTCOMES = List.of(Delivery.values());
    private static final int READ_THROUGH = 4;
    private static final int FIRST = 8;
    private static final int ENTRY = 4;

    private final ByteBuffer bytes;

    Journal(Path folder, int from, int incarnation, int to) {
        try (FileChannel file =
                FileChannel.open(folder.resolve(from + "." + incarnation + "-" + to), CREATE, READ, WRITE)) {
            bytes = file.map(FileChannel.MapMode.READ_WRITE, 0, FIRST + (long) ENTRY * MOST_DATAGRAMS);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    int sent() {
        return bytes.getInt(0);
    }

    void setSent(int count) {
        bytes.putInt(0, count);
    }

    int readThrough() {
        return bytes.getInt(READ_THROUGH);
    }

    /** Returns the first datagram after the last that has an outcome. */
    int firstOpen() {
        int number = sent();
        while (number > 0 && outcome(number - 1) == null) {
            number--;
        }
        return number;
    }

    /** Returns null if there is none yet. */
    Delivery outcome(int number) {
        int code = bytes.get(FIRST + ENTRY * number);
        return code == 0 ? null : OUTCOMES.get(code - 1);
    }

    void setOutcome(int number, Delivery outcome) {
        bytes.put(FIRST + ENTRY * number, (byte) (1 + OUTCOMES.indexOf(outcome)));
    }

    /** Returns the incarnation that read a datagram, or -1. */
    int reader(int number) {
        return bytes.getChar(FIRST + ENTRY * number + 2) - 1;
    }

    void onRead(int number, int incarnation) {
        int least = bytes.getInt(READ_THROUGH);
        if (number < least) {
            throw new AssertionError("datagram " + number + " came twice or late, after " + (least - 1));
        }
        bytes.putChar(FIRST + ENTRY * number + 2, (char) (incarnation + 1)).putInt(READ_THROUGH, number + 1);
    }
}
