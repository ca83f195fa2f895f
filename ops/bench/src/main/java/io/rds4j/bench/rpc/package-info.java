/** One service on rds-rpc and on gRPC, and the same values in XDR and in protobuf. */
@NullMarked
package io.rds4j.bench.rpc;

import org.jspecify.annotations.NullMarked;
