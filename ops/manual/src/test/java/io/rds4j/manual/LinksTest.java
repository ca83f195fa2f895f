package io.rds4j.manual;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import org.commonmark.ext.gfm.tables.TableBlock;
import org.commonmark.node.Code;
import org.commonmark.node.Heading;
import org.commonmark.node.Image;
import org.commonmark.node.Link;
import org.commonmark.node.Node;
import org.commonmark.node.Text;
import org.junit.jupiter.api.Test;

class LinksTest {
    @Test
    void everyRelativeLinkAndAnchorLeadsSomewhere() throws IOException {
        List<String> broken = new ArrayList<>();
        for (Page page : Page.all()) {
            broken.addAll(brokenLinks(page));
        }
        assertThat(broken).isEmpty();
    }

    @Test
    void aBrokenOneIsNamedWithItsPageAndLine() throws IOException {
        Page page = Page.of("docs/page.md", """
                # The `dat.conf` file
                # The `dat.conf` file
                [a](#the-datconf-file) [b](#the-datconf-file-1) [c](guide.md#paths) [d](https://example.invalid/)
                [e](#none) ![f](none.svg)

                | Table |
                |---|
                | [g](guide.md#none) |
                """);

        assertThat(brokenLinks(page))
                .containsExactly("docs/page.md:4: #none", "docs/page.md:4: none.svg", "docs/page.md:8: guide.md#none");
    }

    @Test
    void theReadmesTableListsEveryPage() throws IOException {
        List<Page> pages = Page.all();
        List<String> listed = pages.get(0).find(TableBlock.class).stream()
                .flatMap(Page::walk)
                .map(LinksTest::destinationOf)
                .toList();

        assertThat(pages.stream().skip(1).map(Page::name).filter(name -> !listed.contains(name)))
                .as("pages that the README's table lacks")
                .isEmpty();
    }

    private static List<String> brokenLinks(Page page) throws IOException {
        List<String> broken = new ArrayList<>();
        for (Node node : page.find(Node.class)) {
            String destination = destinationOf(node);
            if (destination != null && !resolves(page, URI.create(destination))) {
                broken.add(page.placeOf(node) + ": " + destination);
            }
        }
        return broken;
    }

    private static String destinationOf(Node node) {
        if (node instanceof Image image) {
            return image.getDestination();
        }
        return node instanceof Link link ? link.getDestination() : null;
    }

    private static boolean resolves(Page page, URI link) throws IOException {
        if (link.isAbsolute()) {
            return true;
        }
        if (link.getPath().isEmpty()) {
            return anchors(page).contains(link.getFragment());
        }
        Path file =
                Page.ROOT.resolve(page.name()).resolveSibling(link.getPath()).normalize();
        return file.startsWith(Page.ROOT)
                && Files.exists(file)
                && (link.getFragment() == null || anchors(Page.read(file)).contains(link.getFragment()));
    }

    /** As GitHub makes them: punctuation goes, blanks become hyphens, and a repeat gets a number. */
    private static Set<String> anchors(Page page) {
        Set<String> anchors = new HashSet<>();
        for (Heading heading : page.find(Heading.class)) {
            String plain = Page.walk(heading)
                    .map(LinksTest::textOf)
                    .collect(Collectors.joining())
                    .toLowerCase(Locale.ROOT)
                    .replaceAll("[^\\p{L}\\p{N}_ -]", "")
                    .replace(' ', '-');
            String anchor = plain;
            for (int repeat = 1; !anchors.add(anchor); repeat++) {
                anchor = plain + "-" + repeat;
            }
        }
        return anchors;
    }

    private static String textOf(Node node) {
        if (node instanceof Code code) {
            return code.getLiteral();
        }
        return node instanceof Text text ? text.getLiteral() : "";
    }
}
