/** The headers of ONC RPC's calls and replies (RFC 5531). */
package io.rds4j.rpc.message;
