package io.rds4j;

/**
 * Names a {@link Region} to a peer. Whoever has it has the region's rights. It does not say how long the region is.
 *
 * @param value the 64-bit form that Linux RDS uses; use it to put a cookie in a payload
 */
public record RdmaCookie(long value) {
    @Override
    public String toString() {
        return "RdmaCookie[" + Long.toHexString(value) + "]";
    }
}
