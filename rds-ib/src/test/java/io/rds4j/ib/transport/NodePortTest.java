package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.AddressInUseException;
import io.rds4j.NodeAddress;
import io.rds4j.ib.adapter.FakeProvider;
import io.rds4j.ib.transport.handshake.NodePorts;
import io.rds4j.ib.verbs.DeviceQuery;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NodePortTest extends TransportFixture {
    @ParameterizedTest
    @CsvSource({
        "10.0.0.2, , 18634, 4791",
        "10.0.0.2, 18634, 18634, 4791",
        "10.0.0.2, 16385, 16385, 16385",
        "10.0.0.2, 7000, 7000, 7000",
        "fd00::2, , 16385, 4791",
        "fd00::2, 16385, 16385, 4791",
        "fd00::2, 18634, 18634, 18634"
    })
    void aNodePortStandsForBothPorts(String host, Integer given, int cm, int udp) {
        int nodePort = given == null ? NodeAddress.DEFAULT_NODE_PORT : given;
        assertThat(NodePorts.cm(address(host), nodePort)).isEqualTo(cm);
        assertThat(NodePorts.udp(address(host), nodePort)).isEqualTo(udp);
    }

    @Test
    void aDialGivesThePeersUdpPort() throws IOException {
        assertThat(dial().wire().udpPort).isEqualTo(4791);
        transport.connect(REMOTE, 7000, 0, new Recorder());
        assertThat(verbs.dialled.get(1).port).isEqualTo(7000);
        assertThat(verbs.dialled.get(1).udpPort).isEqualTo(7000);
    }

    @Test
    void theUdpPortThatASoftwareDevicePicksIsTheNodePort() throws IOException {
        provider.software = true;
        FakeVerbs context = new FakeVerbs();
        IbTransport any = open(context, 0, true);
        any.listen(link -> new Recorder());
        assertThat(any.nodePort()).isEqualTo(FakeProvider.PICKED_UDP_PORT);
        assertThat(context.listeners).containsOnlyKeys(FakeProvider.PICKED_UDP_PORT);
        any.close();
    }

    @Test
    void onlyANodeThatDoesNotListenGivesUpItsUdpPort() throws IOException {
        provider.software = true;
        provider.takenUdpPorts.add(7000);
        assertThatThrownBy(() -> open(new FakeVerbs(), 7000, true)).isInstanceOf(AddressInUseException.class);
        provider.queries.clear();
        open(new FakeVerbs(), 7000, false).close();
        assertThat(provider.queries).extracting(DeviceQuery::udpPort).containsExactly(7000, 0);
    }
}
