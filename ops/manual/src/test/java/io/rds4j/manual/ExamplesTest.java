package io.rds4j.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.commonmark.node.FencedCodeBlock;
import org.commonmark.node.IndentedCodeBlock;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

class ExamplesTest {
    private static final Duration LIMIT = Duration.ofSeconds(60);
    private static final Pattern STATEMENT = Pattern.compile("(?m)\\);\\s*(//.*)?$");

    private static ExampleRunner runner;

    @BeforeAll
    static void open(@TempDir Path work) throws IOException {
        runner = new ExampleRunner(work);
    }

    @AfterAll
    static void close() throws IOException {
        runner.close();
    }

    @TestFactory
    Stream<DynamicTest> everyExampleRuns() throws IOException {
        return Page.all().stream()
                .flatMap(page -> Example.on(page).stream())
                .map(example -> dynamicTest(example.place(), () -> runner.check(example, LIMIT)));
    }

    @Test
    void theReadmeOpensWithAShortOne() throws IOException {
        Example first = Example.on(Page.all().get(0)).get(0);

        assertThat(first.code().lines()).hasSizeLessThan(10);
        assertThat(first.output()).isNotEmpty();
    }

    @Test
    void theGuideNamesTheImportsThatExamplesLeaveOut() throws IOException {
        assertThat(Files.readString(Page.ROOT.resolve("docs/guide.md")))
                .contains(Example.USUAL_PACKAGES.stream()
                        .map(name -> "`" + name + "`")
                        .toList());
    }

    @Test
    void noJavaEscapesInAnotherKindOfBlock() throws IOException {
        for (Page page : Page.all()) {
            assertThat(unmarkedJava(page)).as("blocks to mark as java").isEmpty();
        }
        assertThat(unmarkedJava(Page.of("page.md", "```\nnode.start();\n```\n\n    node.close(); // done\n")))
                .containsExactly("page.md:1", "page.md:5");
    }

    @Test
    void aBadExampleFailsWithItsPageAndLine() {
        assertFails("int one = 1;\nio.rds4j.ib.soft.SoftProvider hidden;", LIMIT, "page.md:5", "not visible");
        assertFails("import java.io.File;\nnew File(\"none\").list().clone();", LIMIT, "Example.main(page.md:5)");
        assertFails("System.out.println(1); // Prints: 2", LIMIT, "page.md:3 prints");
        assertFails("org.slf4j.LoggerFactory.getLogger(\"x\").warn(\"lost\");", LIMIT, "page.md:3 logs");
        assertFails(
                "public class Stuck { public static void main(String[] a) throws Exception { Thread.sleep(99_000); } }",
                Duration.ofMillis(200),
                "page.md:3 did not end");
    }

    private static void assertFails(String code, Duration limit, String... message) {
        Example example = Example.on(Page.of("page.md", "# Title\n\n```java\n" + code + "\n```\n"))
                .get(0);

        assertThatThrownBy(() -> runner.check(example, limit))
                .isInstanceOf(AssertionError.class)
                .hasMessageContainingAll(message);
    }

    private static List<String> unmarkedJava(Page page) {
        List<String> places = new ArrayList<>();
        for (FencedCodeBlock block : page.find(FencedCodeBlock.class)) {
            if (!Example.isJava(block) && STATEMENT.matcher(block.getLiteral()).find()) {
                places.add(page.placeOf(block));
            }
        }
        for (IndentedCodeBlock block : page.find(IndentedCodeBlock.class)) {
            if (STATEMENT.matcher(block.getLiteral()).find()) {
                places.add(page.placeOf(block));
            }
        }
        return places;
    }
}
