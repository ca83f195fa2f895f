/** The benchmark behind {@code rds bench}. */
@NullMarked
package io.rds4j.bench;

import org.jspecify.annotations.NullMarked;
