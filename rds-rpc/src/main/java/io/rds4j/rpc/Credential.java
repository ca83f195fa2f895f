package io.rds4j.rpc;

import java.nio.charset.StandardCharsets;
import java.util.List;

/**
 * The identity that a caller claims. Nothing verifies it. Later releases may add kinds, so a {@code switch} over them needs a default.
 */
public sealed interface Credential {
    /** No identity. */
    Credential NONE = new None();

    /** AUTH_NONE: the caller gives no identity. */
    record None() implements Credential {}

    /**
     * AUTH_SYS: a Unix identity. The numbers are unsigned.
     *
     * @param machine the caller's name for its machine, of up to 255 bytes. From a peer it may hold any characters.
     * @param gids up to 16 more groups
     */
    record Sys(String machine, int uid, int gid, List<Integer> gids) implements Credential {
        /**
         * Copies the list.
         *
         * @throws IllegalArgumentException if the name or the list is too long
         */
        public Sys {
            gids = List.copyOf(gids);
            if (machine.getBytes(StandardCharsets.UTF_8).length > 255 || gids.size() > 16) {
                throw new IllegalArgumentException(
                        "AUTH_SYS has a machine name of up to 255 bytes, and up to 16 groups");
            }
        }
    }
}
