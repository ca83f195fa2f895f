package io.rds4j.core.flow;

import io.rds4j.core.loop.IoLoops;

/** What the sending and receiving sides of a node share. */
public record Resources(IoLoops loops, NodeMemory memory, Counters counters, SendShares shares) {
    public Resources(IoLoops loops, NodeMemory memory, Counters counters) {
        this(loops, memory, counters, new SendShares(memory.sending(), loops.control()));
    }
}
