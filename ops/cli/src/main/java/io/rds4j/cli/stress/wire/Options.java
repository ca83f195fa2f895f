package io.rds4j.cli.stress.wire;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;

/** The settings that the active side chooses for both, and the block that carries them. Each one is within the limits. */
public final class Options {
    public static final int SHORT_BYTES = 59;
    public static final int LONG_BYTES = 77;

    private static final int VERSION_BYTES = 16;
    private static final int FIRST_MULTICAST_BYTE = 224;
    private static final byte[] VERSION = "2.0.7".getBytes(StandardCharsets.US_ASCII);
    private static final long MAX_SLOTS = 1 << 22;

    /** A slot may hold two regions at once, and must stay well under the node's limit on those. */
    private static final long MAX_RDMA_SLOTS = 1 << 17;

    private static final long MAX_RDMA_BUFFERS = 1 << 20;
    private static final long MAX_MEMORY_MIB = 8192;

    /** Each field's value, at the index of its offset. */
    private final long[] values;

    /** Whether the active side goes on to send {@link JsonOptions}. */
    public final boolean jsonFollows;

    private Options(long[] values, boolean jsonFollows) throws StressException {
        this.values = values;
        this.jsonFollows = jsonFollows;
        for (Field field : Field.values()) {
            long value = values[field.offset];
            if (value < field.least || value > field.most) {
                String range =
                        field.least == field.most ? "" + field.most : "from " + field.least + " to " + field.most;
                throw new StressException(field.describe() + " must be " + range + ", not " + value);
            }
        }
        checkTogether();
    }

    /** Takes the defaults for all other fields. A failure names the field. */
    public static Options of(Map<Field, Long> chosen) throws StressException {
        long[] values = new long[LONG_BYTES];
        for (Field field : Field.values()) {
            values[field.offset] = chosen.getOrDefault(field, field.byDefault);
        }
        return new Options(values, false);
    }

    /** Reads either form, and not a byte more. */
    public static Options read(InputStream in) throws IOException {
        int first = in.read();
        // A short form that began with a digit would have a depth far above the limit.
        boolean isLong = first >= '0' && first <= '9';
        int start = isLong ? VERSION_BYTES : 0;
        int length = isLong ? LONG_BYTES : SHORT_BYTES;
        long[] values = new long[LONG_BYTES];
        StringBuilder version = new StringBuilder();
        for (int at = 0; at < length; at++) {
            int next = at == 0 ? first : in.read();
            Field field = at < start ? Field.DEPTH : fieldAt(at - start);
            if (next < 0) {
                throw new StressException("it stops after " + at + " of " + length + " bytes, at the field "
                        + (at < start ? "version" : field.describe()));
            }
            if (at >= start) {
                values[field.offset] = values[field.offset] << 8 | next;
            } else {
                version.append((char) next);
            }
        }
        Options options = new Options(values, version.indexOf("\0json\0") >= 0);
        int firstByte = options.get(Field.ACTIVE_ADDRESS) >>> 24;
        if (firstByte == 0 || firstByte >= FIRST_MULTICAST_BYTE) {
            throw new StressException(Field.ACTIVE_ADDRESS.describe() + " must be one IPv4 host, not "
                    + StressHeader.dotted(options.get(Field.ACTIVE_ADDRESS)));
        }
        return options;
    }

    /** Uses the short form if possible, since a real passive side of another version misreads the long form. */
    public byte[] encode() {
        boolean isLong = has(Field.TYPE_OF_SERVICE);
        byte[] block = isLong ? Arrays.copyOf(VERSION, LONG_BYTES) : new byte[SHORT_BYTES];
        int start = isLong ? VERSION_BYTES : 0;
        for (int at = 0; start + at < block.length; at++) {
            Field field = fieldAt(at);
            block[start + at] = (byte) (unsigned(field) >>> (8 * (field.offset + field.bytes - 1 - at)));
        }
        return block;
    }

    public Options with(Field field, long value) throws StressException {
        long[] changed = values.clone();
        changed[field.offset] = value;
        return new Options(changed, jsonFollows);
    }

    public long unsigned(Field field) {
        return values[field.offset];
    }

    public int get(Field field) {
        return (int) unsigned(field);
    }

    public boolean has(Field field) {
        return unsigned(field) != 0;
    }

    /** Returns whether a message is too small for today's header. */
    public boolean needsOldHeader() {
        return Math.min(get(Field.REQUEST_BYTES), get(Field.ACK_BYTES)) < StressHeader.BYTES;
    }

    /** Returns how many requests one side can have outstanding. */
    public long slots() {
        return unsigned(Field.TASKS) * unsigned(Field.TASKS) * unsigned(Field.DEPTH);
    }

    /** Returns the bytes that one RDMA moves. */
    public int transferBytes() {
        return get(Field.RDMA_BYTES) * get(Field.RDMA_BUFFERS);
    }

    private void checkTogether() throws StressException {
        if (get(Field.BASE_PORT) + get(Field.TASKS) > 65_535) {
            throw new StressException("base port (-p) + tasks (-t) must be at most 65535, not "
                    + (get(Field.BASE_PORT) + get(Field.TASKS)));
        }
        String slots = "tasks (-t) x tasks x depth (-d)";
        long most = has(Field.RDMA_BYTES) ? MAX_RDMA_SLOTS : MAX_SLOTS;
        if (slots() > most) {
            throw new StressException(slots + " must be at most " + most + (has(Field.RDMA_BYTES) ? " with RDMA" : "")
                    + ", not " + slots());
        }
        long buffers = has(Field.RDMA_BYTES) ? slots() * get(Field.RDMA_BUFFERS) : 0;
        if (buffers > MAX_RDMA_BUFFERS) {
            throw new StressException(slots + " x " + Field.RDMA_BUFFERS.describe() + " must be at most "
                    + MAX_RDMA_BUFFERS + ", not " + buffers);
        }
        long bytes = slots() * (unsigned(Field.REQUEST_BYTES) + unsigned(Field.ACK_BYTES) + 2L * transferBytes());
        if (bytes > MAX_MEMORY_MIB << 20) {
            throw new StressException("total memory must be at most " + MAX_MEMORY_MIB + " MiB, not "
                    + (((bytes - 1) >> 20) + 1) + "; it is " + slots
                    + " x (request size (-q) + ack size (-a) + 2 x RDMA size (-D) x RDMA buffer count (-I))");
        }
        if (has(Field.USE_ONCE) && has(Field.CACHE_REGIONS)) {
            throw new StressException(Field.USE_ONCE.describe() + " cannot go with " + Field.CACHE_REGIONS.describe());
        }
    }

    private static Field fieldAt(int offset) {
        return Arrays.stream(Field.values())
                .filter(field -> offset < field.offset + field.bytes)
                .findFirst()
                .orElseThrow();
    }
}
