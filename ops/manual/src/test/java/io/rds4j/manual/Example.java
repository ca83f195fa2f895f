package io.rds4j.manual;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.commonmark.node.FencedCodeBlock;

/**
 * A Java block of the manual: the body of a main method, or else a whole class that has one.
 *
 * @param line where its fence opens
 */
record Example(String page, int line, String code) {
    /** What the guide tells readers to import. A block that has a main method gets none of it. */
    static final List<String> USUAL_PACKAGES = List.of(
            "io.rds4j", "io.rds4j.rpc", "io.rds4j.rpc.xdr", "io.rds4j.testkit", "java.nio", "java.time", "java.util");

    private static final Pattern IMPORT = Pattern.compile("(?m)^import [^;]+;");
    private static final Pattern CLASS = Pattern.compile("(?m)^(?:public |final )*class (\\w+)");
    private static final Pattern PRINTS = Pattern.compile("// Prints: (.*)");
    private static final Pattern FIRST = Pattern.compile("// First: (.*)");

    static List<Example> on(Page page) {
        return page.find(FencedCodeBlock.class).stream()
                .filter(Example::isJava)
                .map(block -> new Example(page.name(), Page.lineOf(block), block.getLiteral()))
                .toList();
    }

    static boolean isJava(FencedCodeBlock block) {
        return block.getInfo().matches("(?i)java\\b.*");
    }

    String place() {
        return page + ":" + line;
    }

    String className() {
        Matcher declared = CLASS.matcher(code);
        return isWholeClass() && declared.find() ? declared.group(1) : "Example";
    }

    /** Each line keeps the number that it has on the page, so that errors and stack traces point there. */
    String source() {
        String margin = "\n".repeat(line);
        if (isWholeClass()) {
            return margin + code;
        }
        Matcher imports = IMPORT.matcher(code);
        int body = 0;
        while (imports.find()) {
            body = imports.end();
        }
        return impliedImports() + margin + code.substring(0, body)
                + "class Example { public static void main(String[] args) throws Exception {"
                + code.substring(body) + "}}";
    }

    /** Returns the lines that it says it prints. */
    List<String> output() {
        return comments(PRINTS);
    }

    /** Returns the commands of the JDK that it says to run first. */
    List<String> preparations() {
        return comments(FIRST);
    }

    /** The README's reader has not met the guide yet. */
    private String impliedImports() {
        if (page.equals("README.md")) {
            return "";
        }
        return USUAL_PACKAGES.stream().map(name -> "import " + name + ".*;").collect(Collectors.joining())
                + "import static java.nio.charset.StandardCharsets.UTF_8;";
    }

    private boolean isWholeClass() {
        return code.contains("static void main(");
    }

    private List<String> comments(Pattern kind) {
        return kind.matcher(code).results().map(found -> found.group(1)).toList();
    }
}
