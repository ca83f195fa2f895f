/** RPC over RDS sockets: the messages of RPC-over-RDMA in datagrams, with cookies for handles. */
package io.rds4j.rpc.rds;
