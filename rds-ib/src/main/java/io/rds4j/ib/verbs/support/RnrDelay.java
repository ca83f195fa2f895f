package io.rds4j.ib.verbs.support;

/** The five-bit codes for how long a sender waits after "receiver not ready". */
public final class RnrDelay {
    /** Code 0, which RDMA-CM sets, is the longest. */
    private static final int[] MICROS = {
        655360, 10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280, 1920, 2560, 3840, 5120, 7680, 10240,
        15360, 20480, 30720, 40960, 61440, 81920, 122880, 163840, 245760, 327680, 491520
    };

    private RnrDelay() {}

    /** Returns the code of the shortest delay that is at least this long, or else of the longest. */
    public static int code(int micros) {
        for (int code = 1; code < MICROS.length; code++) {
            if (MICROS[code] >= micros) {
                return code;
            }
        }
        return 0;
    }

    public static int micros(int code) {
        return MICROS[code];
    }
}
