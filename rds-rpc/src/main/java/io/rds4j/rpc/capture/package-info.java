/** What {@code rds decode} shows of RPC over RDMA. */
package io.rds4j.rpc.capture;
