/** Interceptors that show calls in Micrometer, as meters and as observations. Only this package needs Micrometer. */
package io.rds4j.rpc.metrics;
