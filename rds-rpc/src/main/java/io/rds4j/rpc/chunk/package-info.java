/** The transport header of RPC-over-RDMA version 1 (RFC 8166), and the chunks that it lists. Buffers must be big-endian. */
package io.rds4j.rpc.chunk;
