package io.rds4j.bench;

import io.rds4j.bench.endpoint.Role;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Where the two processes run. Placement dominates a blocking round trip, so every contender gets the same.
 *
 * @param cores one for each {@link Role}, or none if pinning is unavailable
 */
record Placement(List<Integer> cores, String description) {
    static Placement detect() throws InterruptedException {
        try {
            String pid = Long.toString(ProcessHandle.current().pid());
            Process taskset = new ProcessBuilder("taskset", "-cp", pid)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            String answer = new String(taskset.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
            return taskset.waitFor() == 0
                    ? among(answer.substring(answer.lastIndexOf(' ') + 1))
                    : unpinned("taskset failed");
        } catch (IOException missing) {
            return unpinned("taskset is not installed");
        }
    }

    /** Picks from a list such as {@code 0,4-7}. */
    static Placement among(String allowed) {
        List<Integer> all = Arrays.stream(allowed.split(",", -1))
                .map(range -> range.split("-", -1))
                .flatMapToInt(ends ->
                        IntStream.rangeClosed(Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])))
                .boxed()
                .toList();
        if (all.size() < 2) {
            return unpinned("only one core is available");
        }
        // Two threads of one physical core are numbered side by side or half the list apart. Avoid both if possible.
        List<Integer> pair = List.of(all.get(0), all.get(all.size() - 1));
        return new Placement(pair, "pinned to cores " + pair.get(0) + " and " + pair.get(1));
    }

    static Placement unpinned(String reason) {
        return new Placement(List.of(), "NOT pinned (" + reason + "), so round trips may vary widely");
    }

    /** Returns what goes before a worker's command. */
    List<String> prefix(Role role) {
        return cores.isEmpty()
                ? List.of()
                : List.of(
                        "taskset", "-c", cores.get(role == Role.DRIVER ? 0 : 1).toString());
    }
}
