package io.rds4j.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.commonmark.ext.gfm.tables.TablesExtension;
import org.commonmark.node.Node;
import org.commonmark.parser.IncludeSourceSpans;
import org.commonmark.parser.Parser;

/** One Markdown file, named by its path from the project's root. */
record Page(String name, Node document) {
    static final Path ROOT = Path.of("../..").toAbsolutePath().normalize();

    private static final Parser PARSER = Parser.builder()
            .extensions(List.of(TablesExtension.create()))
            .includeSourceSpans(IncludeSourceSpans.BLOCKS_AND_INLINES)
            .build();

    /** Returns the README, and then every page under docs. */
    static List<Page> all() throws IOException {
        List<Page> pages = new ArrayList<>(List.of(read(ROOT.resolve("README.md"))));
        try (Stream<Path> files = Files.walk(ROOT.resolve("docs"))) {
            for (Path file : files.sorted().toList()) {
                if (file.toString().endsWith(".md")) {
                    pages.add(read(file));
                }
            }
        }
        return pages;
    }

    static Page read(Path file) throws IOException {
        return of(ROOT.relativize(file).toString(), Files.readString(file));
    }

    static Page of(String name, String markdown) {
        return new Page(name, PARSER.parse(markdown));
    }

    static int lineOf(Node node) {
        return node.getSourceSpans().get(0).getLineIndex() + 1;
    }

    /** Returns a node and all below it, in reading order. */
    static Stream<Node> walk(Node node) {
        Stream<Node> children = Stream.iterate(node.getFirstChild(), child -> child != null, Node::getNext);
        return Stream.concat(Stream.of(node), children.flatMap(Page::walk));
    }

    <T extends Node> List<T> find(Class<T> kind) {
        return walk(document).filter(kind::isInstance).map(kind::cast).toList();
    }

    String placeOf(Node node) {
        return name + ":" + lineOf(node);
    }
}
