package io.rds4j.decode;

import io.rds4j.decode.model.Finding;
import java.util.Map;

/**
 * What a capture held.
 *
 * @param corrupt the packets with a wrong CRC or checksum
 * @param findings how many packets had each finding, in the order of the constants
 * @param cutOff whether the file ends in the middle of a packet or a header
 */
public record Summary(long packets, long corrupt, Map<Finding, Long> findings, boolean cutOff) {}
