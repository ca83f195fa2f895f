/**
 * ONC RPC, where large fields move by RDMA. A {@link io.rds4j.rpc.Program} names its procedures, an {@link
 * io.rds4j.rpc.RpcServer} handles them and an {@link io.rds4j.rpc.RpcClient} calls them, over any {@link io.rds4j.rpc.Carrier}.
 */
package io.rds4j.rpc;
