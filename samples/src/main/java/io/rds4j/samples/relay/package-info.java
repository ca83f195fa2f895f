/**
 * A relay, which copies each datagram of one port to several targets. It has no queue of its own: while a target is
 * full the relay does not read, and RDS carries that back-pressure to the senders.
 */
package io.rds4j.samples.relay;
