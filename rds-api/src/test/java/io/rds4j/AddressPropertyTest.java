package io.rds4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.util.Arrays;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.StringJoiner;
import org.junit.jupiter.api.Test;

/** Seeded, so a failure names its input and repeats. */
class AddressPropertyTest {
    private static final int TRIES = 3_000;

    private final SplittableRandom random = new SplittableRandom(1);

    @Test
    void everyAddressSurvivesPrintingAndParsing() {
        for (int i = 0; i < TRIES; i++) {
            RdsAddress address = address();

            assertThat(RdsAddress.parse(address.toString())).isEqualTo(address);
            assertThat(NodeAddress.parse(address.node().toString())).isEqualTo(address.node());
        }
    }

    @Test
    void anIpv6HostKeepsItsValueAndHasOneShortestForm() throws Exception {
        for (int i = 0; i < TRIES; i++) {
            int[] groups = groups();
            String padded = join(groups, "%04X");

            String host = new NodeAddress(padded, 0).host();

            assertThat(InetAddress.getAllByName(host)).isEqualTo(InetAddress.getAllByName(padded));
            assertThat(host).isEqualTo(shortest(groups));
        }
    }

    @Test
    void damagedTextIsRefusedClearlyOrParsesToAStableAddress() {
        String alphabet = "[]@:.%-_ 0019afgZ\n";
        int parsed = 0;
        for (int i = 0; i < 5 * TRIES; i++) {
            StringBuilder text = new StringBuilder(address().toString());
            for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
                int at = random.nextInt(text.length() + 1);
                int pick = random.nextInt(alphabet.length());
                text.replace(at, at + random.nextInt(2), alphabet.substring(pick, pick + random.nextInt(2)));
            }
            RdsAddress address;
            try {
                address = RdsAddress.parse(text.toString());
            } catch (InvalidAddressException refused) {
                assertThat(refused)
                        .hasMessageStartingWith(
                                "bad address '" + text.toString().replace('\n', '?') + "'");
                continue;
            }
            parsed++;
            assertThat(RdsAddress.parse(address.toString())).as("%s", text).isEqualTo(address);
        }
        assertThat(parsed).isBetween(TRIES / 2, 4 * TRIES);
    }

    private RdsAddress address() {
        String host = switch (random.nextInt(4)) {
            case 0 -> join(random.ints(4, 0, 256).toArray(), "%d").replace(':', '.');
            case 1 -> join(groups(), "%x");
            case 2 -> join(groups(), "%x") + "%eth" + random.nextInt(10);
            default -> "Node-" + Long.toString(random.nextLong(1L << 40), 36) + ".example";
        };
        int nodePort = random.nextBoolean() ? NodeAddress.DEFAULT_NODE_PORT : random.nextInt(65_536);
        return new NodeAddress(host, nodePort).port(random.nextInt(65_536));
    }

    /** Half of the groups are zero, so runs of every length and place come up. None is ffff, which could mean IPv4. */
    private int[] groups() {
        return random.ints(8, 0, 0xFFF)
                .map(value -> random.nextBoolean() ? 0 : value << (4 * random.nextInt(2)))
                .toArray();
    }

    /** Applies RFC 5952: the first of the longest runs of two or more zero groups becomes "::". */
    private static String shortest(int[] groups) {
        for (int length = groups.length; length >= 2; length--) {
            for (int start = 0; start + length <= groups.length; start++) {
                if (Arrays.stream(groups, start, start + length).allMatch(group -> group == 0)) {
                    return join(Arrays.copyOf(groups, start), "%x") + "::"
                            + join(Arrays.copyOfRange(groups, start + length, groups.length), "%x");
                }
            }
        }
        return join(groups, "%x");
    }

    private static String join(int[] parts, String format) {
        StringJoiner text = new StringJoiner(":");
        for (int part : parts) {
            text.add(String.format(Locale.ROOT, format, part));
        }
        return text.toString();
    }
}
