/** JMH benchmarks of the codecs, checksums and queues. */
@NullMarked
package io.rds4j.bench.micro;

import org.jspecify.annotations.NullMarked;
