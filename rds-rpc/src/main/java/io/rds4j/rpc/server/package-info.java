/** The part of a server that all carriers share. */
package io.rds4j.rpc.server;
