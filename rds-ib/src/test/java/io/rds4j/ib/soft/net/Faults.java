package io.rds4j.ib.soft.net;

import java.time.Duration;

/**
 * What a {@link MemoryNetwork} does to packets. Each probability is between 0 and 1.
 *
 * @param delay how long every packet takes
 * @param reordering the probability that a packet is held back by up to {@link #MAX_HELD}, so that others overtake it
 */
public record Faults(double loss, double duplication, Duration delay, double reordering) {
    public static final Faults NONE = new Faults(0, 0, Duration.ZERO, 0);
    public static final Duration MAX_HELD = Duration.ofMillis(2);

    public Faults {
        if (!isProbability(loss) || !isProbability(duplication) || !isProbability(reordering) || delay.isNegative()) {
            throw new IllegalArgumentException(
                    "probabilities must be between 0 and 1, and the delay must not be negative");
        }
    }

    private static boolean isProbability(double value) {
        return value >= 0 && value <= 1;
    }
}
