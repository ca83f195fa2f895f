package io.rds4j.core.identity;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.NetworkInterface;
import org.junit.jupiter.api.Test;

class NamesTest {
    private static final byte[] LINK_LOCAL = {-2, -128, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};

    @Test
    void aPeersScopeIsReplacedByOurOwnInterface() throws Exception {
        NetworkInterface loopback = NetworkInterface.getByInetAddress(InetAddress.getLoopbackAddress());
        InetAddress local = Inet6Address.getByAddress(null, LINK_LOCAL, loopback.getIndex());
        String expected = "[fe80::1%" + loopback.getName() + "]";

        assertThat(Names.rescope(NodeAddress.parse("[fe80::1%theirs]@7"), local))
                .hasToString(expected + "@7");
        assertThat(Names.kernel(InetAddress.getByAddress(LINK_LOCAL), 16_385, local))
                .hasToString(expected);
        assertThat(Names.kernel(local, 16_385, InetAddress.getByAddress(new byte[16])))
                .hasToString(expected);
    }

    @Test
    void aLinkLocalAddressFromAnotherLinkIsUnusable() {
        InetAddress local = InetAddress.getLoopbackAddress();

        assertThat(Names.rescope(NodeAddress.parse("[fe80::1%theirs]"), local)).isNull();
        assertThat(Names.rescope(NodeAddress.parse("[fd00::1]"), local)).hasToString("[fd00::1]");
    }
}
