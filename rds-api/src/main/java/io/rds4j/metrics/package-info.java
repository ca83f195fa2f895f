/** A node's metrics in Micrometer. Only this package needs Micrometer. */
package io.rds4j.metrics;
