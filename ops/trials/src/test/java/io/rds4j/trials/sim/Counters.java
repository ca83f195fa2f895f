package io.rds4j.trials.sim;

import io.rds4j.RdmaCookie;
import io.rds4j.RdmaException;
import io.rds4j.RdmaOutcome;
import io.rds4j.RdsException;
import io.rds4j.RdsTimeoutException;
import io.rds4j.RegionOption;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Words that peers add to by RDMA. No add may run twice, and each must end. */
final class Counters {
    private final World world;
    private final Map<Socket, Word> words = new LinkedHashMap<>();
    private int open;

    private static final class Word {
        final ByteBuffer memory = ByteBuffer.allocateDirect(Long.BYTES).order(ByteOrder.nativeOrder());
        final Set<Long> returned = new HashSet<>();
        RdmaCookie cookie;
        int dropped;
    }

    Counters(World world) {
        this.world = world;
    }

    void add(Socket from, Socket owner) throws RdsException {
        Word word = words.computeIfAbsent(owner, same -> new Word());
        if (word.cookie == null) {
            word.cookie = owner.real.getRegion(word.memory, RegionOption.ATOMIC).cookie();
        }
        try {
            var old = from.real.remote(owner.slot.address, word.cookie).fetchAndAddAsync(0, 1);
            open++;
            var unused = old.whenComplete((value, failure) -> onEnd(owner, word, value, failure));
        } catch (RdsTimeoutException full) {
            world.note("adds FULL", from);
        }
    }

    private void onEnd(Socket owner, Word word, Long value, Throwable failure) {
        open--;
        RdmaOutcome outcome = failure == null ? RdmaOutcome.SUCCESS : ((RdmaException) failure).outcome();
        world.note("add ends " + outcome, owner + " had " + value);
        word.dropped += outcome == RdmaOutcome.DROPPED ? 1 : 0;
        world.check(failure != null || word.returned.add(value), () -> owner + " returned " + value + " twice");
    }

    void atTheEnd() {
        world.check(open == 0, () -> open + " adds never ended");
        words.forEach((owner, word) -> {
            long value = word.memory.getLong(0);
            int succeeded = word.returned.size();
            world.check(
                    succeeded <= value && value <= succeeded + word.dropped,
                    () -> owner + " counted to " + value + " by " + succeeded + " adds, and " + word.dropped
                            + " dropped");
        });
    }
}
