/** A server's calls, free of the carrier. */
package io.rds4j.rpc.server;
