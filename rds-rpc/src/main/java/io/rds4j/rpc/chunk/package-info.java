/**
 * The chunks of RPC-over-RDMA version 1 (RFC 8166), for any carrier. A client's side of a call is an {@link
 * io.rds4j.rpc.chunk.OutgoingCall} and a server's an {@link io.rds4j.rpc.chunk.IncomingCall}. Nothing here has a
 * thread, and every buffer that holds a message must be big-endian.
 */
package io.rds4j.rpc.chunk;
