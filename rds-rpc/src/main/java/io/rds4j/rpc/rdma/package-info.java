/** RPC-over-RDMA version 1 (RFC 8166), on the verbs interface. */
package io.rds4j.rpc.rdma;
