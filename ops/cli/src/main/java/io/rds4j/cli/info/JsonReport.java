package io.rds4j.cli.info;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the attributes as one line of ASCII JSON, so that a peer's text cannot control a terminal. */
final class JsonReport {
    private JsonReport() {}

    static String format(long pid, List<NodeReport> nodes) throws IOException {
        StringWriter text = new StringWriter();
        JsonFactory factory =
                JsonFactory.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
        try (JsonGenerator out = factory.createGenerator(text)) {
            out.writeStartObject();
            out.writeNumberField("pid", pid);
            out.writeArrayFieldStart("nodes");
            for (NodeReport node : nodes) {
                out.writeStartObject();
                out.writeNumberField("id", node.id());
                for (Map.Entry<String, Object> attribute : node.attributes().entrySet()) {
                    String name = attribute.getKey();
                    out.writeFieldName(Character.toLowerCase(name.charAt(0)) + name.substring(1));
                    write(out, attribute.getValue());
                }
                out.writeEndObject();
            }
            out.writeEndArray();
            out.writeEndObject();
        }
        return text + "\n";
    }

    private static void write(JsonGenerator out, @Nullable Object value) throws IOException {
        if (value instanceof Map<?, ?> items) {
            out.writeStartObject();
            for (Map.Entry<?, ?> item : items.entrySet()) {
                out.writeFieldName((String) item.getKey());
                write(out, item.getValue());
            }
            out.writeEndObject();
        } else if (value instanceof List<?> elements) {
            out.writeStartArray();
            for (Object element : elements) {
                write(out, element);
            }
            out.writeEndArray();
        } else if (value instanceof Long number) {
            out.writeNumber(Long.toUnsignedString(number));
        } else {
            out.writeObject(value);
        }
    }
}
