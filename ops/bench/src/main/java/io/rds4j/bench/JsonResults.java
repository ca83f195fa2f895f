package io.rds4j.bench;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import io.rds4j.bench.Results.Spread;
import java.io.IOException;
import java.io.StringWriter;
import java.util.List;
import java.util.Locale;

/** Lays out results as JSON. What was not measured is null. */
final class JsonResults {
    private JsonResults() {}

    static String of(String method, List<Case> cases, List<Goal> goals, Results results) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = new JsonFactory().createGenerator(text).useDefaultPrettyPrinter()) {
            json.writeStartObject();
            json.writeStringField("method", method);
            json.writeArrayFieldStart("figures");
            for (List<Case> table : TextResults.tables(cases).values()) {
                for (Case row : table) {
                    for (Metric metric : row.metrics()) {
                        writeFigure(
                                json, row, metric, results.spread(table.get(0).figure(metric)), results);
                    }
                }
            }
            json.writeEndArray();
            json.writeArrayFieldStart("goals");
            for (Goal goal : goals) {
                writeGoal(json, goal, results);
            }
            json.writeEndArray();
            json.writeEndObject();
        }
        return text + "\n";
    }

    private static void writeFigure(JsonGenerator json, Case row, Metric metric, Spread first, Results results)
            throws IOException {
        Spread spread = results.spread(row.figure(metric));
        json.writeStartObject();
        json.writeStringField("table", row.table());
        json.writeStringField("row", row.label());
        json.writeStringField("metric", metric.name().toLowerCase(Locale.ROOT));
        json.writeStringField("unit", metric.unit);
        writeNumber(json, "median", spread.median());
        writeNumber(json, "least", spread.least());
        writeNumber(json, "most", spread.most());
        writeNumber(json, "ratio", first.median() / spread.median());
        json.writeBooleanField("tie", first.overlaps(spread));
        json.writeNumberField("unsteadyRounds", results.unsteadyRounds(row));
        json.writeArrayFieldStart("rounds");
        for (double value : results.values(row.figure(metric))) {
            json.writeNumber(value);
        }
        json.writeEndArray();
        json.writeEndObject();
    }

    private static void writeGoal(JsonGenerator json, Goal goal, Results results) throws IOException {
        json.writeStartObject();
        json.writeStringField("goal", goal.label());
        writeNumber(json, "value", goal.value(results));
        writeNumber(json, goal.isFloor() ? "atLeast" : "atMost", goal.bound());
        json.writeBooleanField("met", goal.isMet(results));
        json.writeBooleanField("tie", goal.isTie(results));
        json.writeEndObject();
    }

    private static void writeNumber(JsonGenerator json, String name, double value) throws IOException {
        if (Double.isFinite(value)) {
            json.writeNumberField(name, value);
        } else {
            json.writeNullField(name);
        }
    }
}
