/**
 * Encodes and decodes messages whose bulk items move as chunks, for any carrier. A client's side of a call is an {@link
 * io.rds4j.rpc.marshal.OutgoingCall}, and a server's side is an {@link io.rds4j.rpc.marshal.IncomingCall}. No class here has a
 * thread, and every buffer that holds a message must be big-endian.
 */
package io.rds4j.rpc.marshal;
