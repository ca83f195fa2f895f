/** ONC RPC over TCP, with record marks. To the code above it, a record is an inline message with no chunks. */
package io.rds4j.rpc.tcp;
