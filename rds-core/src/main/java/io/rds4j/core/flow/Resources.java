package io.rds4j.core.flow;

import io.rds4j.core.loop.IoLoop;

/** What the sending and receiving sides of a node share. */
public record Resources(IoLoop control, NodeMemory memory, Counters counters) {}
