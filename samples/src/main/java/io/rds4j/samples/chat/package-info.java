/**
 * A chat with no server. Every member sends to every other from one socket. RDS delivers each line whole, once and in
 * order across broken links, so there are no sequence numbers, retries or heartbeats here.
 */
package io.rds4j.samples.chat;
