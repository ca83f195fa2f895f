/** A client's calls, free of the carrier. One lock, the carrier's, guards everything unless a class says otherwise. */
package io.rds4j.rpc.client;
