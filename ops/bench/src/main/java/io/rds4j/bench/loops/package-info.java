/** Measures how receiving scales with a node's I/O loops. */
@NullMarked
package io.rds4j.bench.loops;

import org.jspecify.annotations.NullMarked;
