/** Builds clients and servers on the carrier that the application chose. */
package io.rds4j.rpc.bootstrap;
