/**
 * A chat with no server. Every member sends to every other from one socket. RDS keeps the lines whole, single and in
 * order across broken links, so there are no sequence numbers, retries or heartbeats here.
 */
package io.rds4j.samples.chat;
