package io.rds4j.cli.info;

import io.rds4j.cli.console.Terminal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Lays out a process as {@code rds-info} does a host: each table once, with the rows of all nodes and their counters summed. */
final class TextReport {
    private TextReport() {}

    static String format(List<NodeReport> nodes, Set<Table> tables, boolean verbose) {
        StringBuilder out = new StringBuilder();
        for (Table table : tables) {
            List<Map<?, ?>> rows = table == Table.COUNTERS
                    ? sums(nodes)
                    : nodes.stream().flatMap(node -> node.rows(table).stream()).toList();
            append(out, table, rows, verbose);
        }
        return out.toString();
    }

    private static List<Map<?, ?>> sums(List<NodeReport> nodes) {
        Map<String, Long> sums = new TreeMap<>();
        for (NodeReport node : nodes) {
            node.counters().forEach((name, value) -> sums.merge((String) name, (Long) value, Long::sum));
        }
        List<Map<?, ?>> rows = new ArrayList<>();
        sums.forEach((name, value) -> rows.add(Map.of("name", name, "value", value)));
        return rows;
    }

    private static void append(StringBuilder out, Table table, List<Map<?, ?>> rows, boolean verbose) {
        List<Table.Column> columns = table.columns();
        List<List<String>> lines = new ArrayList<>();
        lines.add(columns.stream().map(Table.Column::heading).toList());
        for (Map<?, ?> row : rows) {
            lines.add(columns.stream()
                    .map(column -> Terminal.printable(column.cell().apply(row)))
                    .toList());
        }
        int[] widths = columns.stream().mapToInt(Table.Column::width).toArray();
        for (List<String> line : lines) {
            for (int i = 0; i < widths.length; i++) {
                widths[i] = Math.max(widths[i], line.get(i).length());
            }
        }
        out.append('\n').append(table.title).append(":\n");
        for (int number = 0; number < lines.size(); number++) {
            for (int i = 0; i < widths.length; i++) {
                String cell = lines.get(number).get(i);
                out.append(" ".repeat(widths[i] - cell.length() + (i == 0 ? 0 : 1)))
                        .append(cell);
            }
            if (verbose && number > 0) {
                out.append(Terminal.printable(table.details(rows.get(number - 1))));
            }
            out.append('\n');
        }
    }
}
