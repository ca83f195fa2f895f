package io.rds4j.rpc.tcp;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class MessageMemoryTest {
    private static final int MIB = 1 << 20;

    /** Its reserve is large enough for one of these tests' large records. */
    private final MessageMemory memory = new MessageMemory(48 * MIB, () -> {});

    private final List<String> granted = new ArrayList<>();

    private MessageMemory.Claim record(String name, int bytes) {
        MessageMemory.Claim claim = memory.new Claim(new MessageMemory.Share(), () -> granted.add(name));
        if (claim.tryGrowRecord(bytes, bytes)) {
            granted.add(name);
        }
        return claim;
    }

    private MessageMemory.Claim reply(MessageMemory.Share share) {
        return memory.new Claim(share, () -> {});
    }

    @Test
    void theOldestGoesFirstUnlessConnectionsStall() {
        MessageMemory.Claim holder = record("holder", 7 * MIB);
        MessageMemory.Claim oldest = record("oldest", 7 * MIB);
        record("second", 7 * MIB);
        MessageMemory.Claim smallest = record("smallest", 5 * MIB);
        record("buried", 7 * MIB);
        MessageMemory.Claim newest = record("newest", 7 * MIB);

        holder.release();
        memory.onStall();
        oldest.release();
        memory.onStall();
        newest.release();
        memory.forgetStalls();
        smallest.release();

        assertThat(granted).containsExactly("holder", "oldest", "newest", "smallest", "second");
    }

    @Test
    void aSmallRecordThatHasArrivedSkipsTheQueue() {
        record("shared", 4 * MIB);
        record("reserve", 15 * MIB);
        record("large", 3 * MIB).onArrived();
        record("half sent", 16_384);
        record("small", 16_384).onArrived();

        assertThat(granted).containsExactly("shared", "reserve", "small");
    }

    @Test
    void oneConnectionsRepliesLeaveMemoryForOthers() {
        MessageMemory.Share slow = new MessageMemory.Share();
        int admitted = 0;
        for (int i = 0; i < 48; i++) {
            admitted += reply(slow).tryGrowReply(0, MIB) ? 1 : 0;
        }

        assertThat(admitted).isEqualTo(11);
        assertThat(reply(new MessageMemory.Share()).tryGrowReply(0, 15 * MIB)).isTrue();
        assertThat(reply(new MessageMemory.Share()).tryGrowReply(0, MIB)).isFalse();
        assertThat(reply(new MessageMemory.Share()).tryGrowReply(0, 16_384)).isTrue();
    }
}
