package io.rds4j.bench;

import io.rds4j.bench.Results.Spread;
import java.util.List;
import java.util.Locale;

/** Draws the headline tables as an SVG: a bar for each median, and a line from the least to the most. */
final class Chart {
    private static final List<Case> TABLES = List.of(BenchPlan.SMALL, BenchPlan.LARGE, BenchPlan.TRIP);
    private static final int WIDTH = 760;
    private static final int BARS_AT = 190;
    private static final int LONGEST_BAR = 500;
    private static final int ROW = 20;

    private final StringBuilder body = new StringBuilder();
    private final Results results;
    private int y;

    private Chart(Results results) {
        this.results = results;
    }

    static String of(List<Case> cases, Results results) {
        Chart chart = new Chart(results);
        for (Case first : TABLES) {
            List<Case> rows = TextResults.tables(cases).get(first.table());
            if (rows != null) {
                chart.draw(rows);
            }
        }
        return String.format(Locale.ROOT, """
                <svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %d %d" font-family="sans-serif" font-size="13" fill="#222">
                <title>rds4j beside its peers</title>
                <rect width="100%%" height="100%%" fill="#fff"/>
                %s</svg>
                """, WIDTH, chart.y, chart.body);
    }

    private void draw(List<Case> rows) {
        Metric metric = rows.get(0).headline().metric();
        y += ROW;
        add(
                "<text x=\"10\" y=\"%d\" font-weight=\"bold\">%s, in %s: %s is better</text>",
                y, rows.get(0).table(), metric.unit, metric.moreIsBetter() ? "longer" : "shorter");
        double scale = LONGEST_BAR
                / rows.stream()
                        .mapToDouble(row -> results.spread(row.headline()).most())
                        .max()
                        .orElseThrow();
        for (Case row : rows) {
            y += ROW;
            drawBar(row, results.spread(row.headline()), scale);
        }
        y += ROW;
    }

    private void drawBar(Case row, Spread spread, double scale) {
        String colour =
                row.label().startsWith("rds4j") ? "#1f6feb" : row.label().startsWith("bare") ? "#ddd" : "#999";
        add("<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", BARS_AT - 8, y, row.label());
        add(
                "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"14\" fill=\"%s\"/>",
                BARS_AT, y - 12, spread.median() * scale, colour);
        double end = BARS_AT + spread.most() * scale;
        add("<path d=\"M%.1f %dH%.1f\" stroke=\"#222\"/>", BARS_AT + spread.least() * scale, y - 5, end);
        add("<text x=\"%.1f\" y=\"%d\">%s</text>", end + 6, y, TextResults.number(spread.median()));
    }

    @SuppressWarnings("AnnotateFormatMethod") // Its annotation is in a library that we do not depend on.
    private void add(String format, Object... values) {
        body.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
