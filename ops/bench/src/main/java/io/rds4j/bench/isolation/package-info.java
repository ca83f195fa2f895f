/** The processes, the long path and the dead peers of the isolation tables. */
@NullMarked
package io.rds4j.bench.isolation;

import org.jspecify.annotations.NullMarked;
