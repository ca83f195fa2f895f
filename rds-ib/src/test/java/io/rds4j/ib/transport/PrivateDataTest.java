package io.rds4j.ib.transport;

import static io.rds4j.ib.transport.TransportFixture.LOCAL;
import static io.rds4j.ib.transport.TransportFixture.REMOTE;
import static io.rds4j.ib.transport.TransportFixture.address;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.handshake.PrivateData;
import java.util.HexFormat;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrivateDataTest {
    private static final HexFormat HEX = HexFormat.of();

    @Test
    void anIpv4RequestProposesVersion31() {
        assertThat(HEX.formatHex(PrivateData.request(LOCAL, REMOTE, 0)))
                .isEqualTo("0a000001" + "0a000002" + "03010003" + "00".repeat(20));
    }

    @Test
    void anIpv6RequestFillsAllThatRdmaCmAllows() {
        String prefix = "fd" + "00".repeat(14);
        assertThat(HEX.formatHex(PrivateData.request(address("fd00::1"), address("fd00::2"), 0)))
                .isEqualTo(prefix + "01" + prefix + "02" + "03010003" + "00".repeat(20))
                .hasSize(2 * 56);
    }

    @ParameterizedTest
    @CsvSource({"03010003,0301", "03010000,0301", "04010003,0401", "04050022,0401", "04000001,0400", "00000000,0400"})
    void versionsAreAnsweredAsAKernelDoes(String offered, String agreed) throws ProtocolViolation {
        assertThat(HEX.formatHex(PrivateData.answer(LOCAL, REMOTE, block(offered))))
                .isEqualTo("0a000001" + "0a000002" + agreed + "0003" + "00".repeat(20));
    }

    @ParameterizedTest
    @CsvSource({
        "03000003,RDS version 3.0",
        "03020007,RDS version 3.2",
        "04020004,RDS version 4.2",
        "ff000003,RDS version 255.0"
    })
    void otherRequestsAreRejected(String offered, String reason) {
        assertThatThrownBy(() -> PrivateData.answer(LOCAL, REMOTE, block(offered)))
                .isInstanceOf(ProtocolViolation.class)
                .hasMessage(reason + " is not supported");
    }

    @Test
    void anAnswerMustBeVersion31OrLater() throws ProtocolViolation {
        PrivateData.checkAnswer(LOCAL, block("03010003"));
        PrivateData.checkAnswer(LOCAL, block("04010003"));
        assertThatThrownBy(() -> PrivateData.checkAnswer(LOCAL, block("03000003")))
                .isInstanceOf(ProtocolViolation.class);
        assertThatThrownBy(() -> PrivateData.checkAnswer(LOCAL, new byte[0])).isInstanceOf(ProtocolViolation.class);
    }

    private static byte[] block(String fields) {
        return HEX.parseHex("0a000002" + "0a000001" + fields);
    }
}
