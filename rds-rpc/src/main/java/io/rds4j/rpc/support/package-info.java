/** Buffers, threads and timers for clients and servers alike. */
package io.rds4j.rpc.support;
