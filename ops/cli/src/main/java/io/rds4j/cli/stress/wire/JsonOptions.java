package io.rds4j.cli.stress.wire;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import java.io.ByteArrayOutputStream;
import java.io.CharConversionException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * The options that rds-tools 2.3 sends as JSON, after the block. The passive side answers with those that it supports,
 * and the active side warns of the others. Each text follows its length, which is in the active side's byte order.
 */
public final class JsonOptions {
    /** A valid length exceeds this in the wrong byte order, which reveals the sender's byte order. */
    private static final int MAX_BYTES = 65_535;

    /** These keys repeat the options block, or do not apply to an IPv4 peer in user space. */
    private static final Set<String> SUPPORTED = Set.of("""
            version req_depth req_size ack_size rdma_size send_addr receive_addr starting_port nr_tasks run_time
            summary_only rtprio tracing verify show_params show_perfdata use_cong_monitor rdma_use_once rdma_use_get_mr
            rdma_use_fence rdma_cache_mrs rdma_key_o_meter suppress_warnings simplex rw_mode rdma_vector rdma_alignment
            connect_retries tos async send_addr6 receive_addr6 addr_scope_id disable_inq""".split("\\s"));

    /** The keys that are set, and that we do not obey. */
    public final List<String> unsupported = new ArrayList<>();

    private final ByteArrayOutputStream answer = new ByteArrayOutputStream();
    private final ByteOrder order;

    public JsonOptions(InputStream in) throws IOException {
        ByteBuffer length = ByteBuffer.wrap(read(in, Integer.BYTES));
        order = length.getShort(0) == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
        long bytes = Integer.toUnsignedLong(length.order(order).getInt());
        if (bytes > MAX_BYTES) {
            throw new StressException("its length must be at most " + MAX_BYTES + ", not " + bytes);
        }
        JsonFactory factory = new JsonFactory();
        try (JsonParser asked = factory.createParser(read(in, (int) bytes));
                JsonGenerator granted = factory.createGenerator(answer)) {
            copySupported(asked, granted);
        } catch (JsonProcessingException | CharConversionException malformed) {
            throw new StressException("it is not valid JSON", malformed);
        }
    }

    /** Ends in a NUL, since the real tool reads the text as a C string and adds none. */
    public byte[] answer() {
        int length = answer.size() + 1;
        return ByteBuffer.allocate(Integer.BYTES + length)
                .order(order)
                .putInt(length)
                .put(answer.toByteArray())
                .array();
    }

    private void copySupported(JsonParser asked, JsonGenerator granted) throws IOException {
        if (asked.nextToken() != JsonToken.START_OBJECT) {
            throw new StressException("it is not a JSON object");
        }
        granted.writeStartObject();
        for (String key; (key = asked.nextFieldName()) != null; ) {
            asked.nextToken();
            // The real tool's key for the scope id ends in a space.
            if (SUPPORTED.contains(key.strip()) || asked.getText().equals("0")) {
                granted.writeFieldName(key);
                granted.copyCurrentStructure(asked);
            } else {
                unsupported.add(key);
                asked.skipChildren();
            }
        }
        granted.writeEndObject();
    }

    private static byte[] read(InputStream in, int length) throws IOException {
        byte[] bytes = in.readNBytes(length);
        if (bytes.length < length) {
            throw new StressException("it stops after " + bytes.length + " of " + length + " bytes");
        }
        return bytes;
    }
}
