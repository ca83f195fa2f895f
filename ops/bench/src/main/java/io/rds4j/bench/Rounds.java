package io.rds4j.bench;

import io.rds4j.bench.endpoint.Contender;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** Gives each contender one turn in each round, in a new order each time. */
final class Rounds {
    private Rounds() {}

    static void run(int rounds, List<Case> cases, Site site, Results results) throws IOException, InterruptedException {
        Map<Contender, List<Case>> turns = cases.stream().collect(Collectors.groupingBy(Case::contender));
        List<Contender> order = new ArrayList<>(turns.keySet());
        for (int round = 1; round <= rounds && !order.isEmpty(); round++) {
            System.err.println("round " + round + " of " + rounds + (site.emulated() ? " in the lab" : ""));
            Collections.shuffle(order);
            for (Contender contender : order) {
                Trial.run(contender, turns.getOrDefault(contender, List.of()), site, results);
            }
        }
    }
}
