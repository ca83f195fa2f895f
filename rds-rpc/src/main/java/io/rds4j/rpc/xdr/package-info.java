/** XDR, the encoding of RFC 4506. Start at {@link io.rds4j.rpc.xdr.Xdr}. */
package io.rds4j.rpc.xdr;
