package io.rds4j.ib.soft.queue;

import io.rds4j.ib.soft.engine.SoftDomain;

/** What a queue pair is made of. */
public record QueuePairConfig(SoftDomain domain, SoftCompletionQueue completions, int sendDepth, int receiveDepth) {}
