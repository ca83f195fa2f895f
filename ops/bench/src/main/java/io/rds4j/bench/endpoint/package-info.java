/** rds4j and its peers, behind one interface. */
@NullMarked
package io.rds4j.bench.endpoint;

import org.jspecify.annotations.NullMarked;
