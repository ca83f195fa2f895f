/** A node's memory regions, and the CPU's operations on them: for loopback, and for peers with no device. */
package io.rds4j.core.rdma;
