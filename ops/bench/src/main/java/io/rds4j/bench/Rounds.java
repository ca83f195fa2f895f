package io.rds4j.bench;

import io.rds4j.bench.endpoint.Contender;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Gives each contender one turn in each round, in a new order each time. */
final class Rounds {
    static final String PROGRESS_PREFIX = "round ";

    private Rounds() {}

    static void run(int rounds, List<Case> cases, Site site, Results results, Consumer<String> progress)
            throws IOException, InterruptedException {
        Map<Contender, List<Case>> turns = cases.stream().collect(Collectors.groupingBy(Case::contender));
        List<Contender> order = new ArrayList<>(turns.keySet());
        for (int round = 1; round <= rounds && !order.isEmpty(); round++) {
            Collections.shuffle(order);
            for (Contender contender : order) {
                progress.accept(PROGRESS_PREFIX + round + " of " + rounds + (site.emulated() ? " in the lab" : "")
                        + ", turn " + (order.indexOf(contender) + 1) + " of " + order.size() + ": " + contender.label);
                Trial.run(contender, turns.getOrDefault(contender, List.of()), site, results);
            }
        }
    }
}
