package io.rds4j.lab.guest;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Counter;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RegionOption;
import io.rds4j.RemoteBuffer;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The cluster secret through the kernel's RDMA-CM. */
class SecretSuite {
    private static final String SECRET = "the-secret-of-this-cluster";
    private static final int BYTES = 20_000;

    @RegisterExtension
    final Rig rig = new Rig();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void membersPassDatagramsAndUseARegion(boolean ipv6) throws Exception {
        RdsSocket owner = Rig.bind(open(ipv6, SECRET));
        RdsSocket user = Rig.bind(open(ipv6, SECRET));
        Traffic.pass(owner, Traffic.pass(user, owner.localAddress(), owner), user);

        ByteBuffer memory = Rdma.direct(BYTES, 1);
        RemoteBuffer remote = user.remote(
                owner.localAddress(),
                owner.getRegion(memory, RegionOption.READ, RegionOption.WRITE).cookie());
        ByteBuffer copy = ByteBuffer.allocateDirect(BYTES);
        remote.read(0, copy);
        Rdma.assertBytes(copy, memory);
        remote.write(0, Rdma.direct(BYTES, 2));
        Rdma.assertBytes(memory, Rdma.direct(BYTES, 2));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWrongSecretIsRefusedAndNamed(boolean ipv6) throws Exception {
        RdsNode member = open(ipv6, SECRET);
        RdsNode outsider = open(ipv6, "the-secret-of-another-one");
        Rig.bind(outsider).send(Traffic.text("let me in"), Rig.bind(member).localAddress());

        Await.until(
                "the dial is refused",
                () -> outsider.peers().stream()
                        .anyMatch(peer -> peer.lastFailure().orElse("").contains("does not accept this node's")));
        assertThat(member.statistics().get(Counter.SECRET_FAILURES)).isPositive();
        assertThat(member.statistics().get(Counter.CONNECTS)).isZero();
    }

    private RdsNode open(boolean ipv6, String secret) throws IOException {
        return rig.open(RdsNode.builder()
                .address((ipv6 ? "[" + Guest.IPV6 + "]" : Guest.ADDRESS) + "@0")
                .transport(TransportKind.IB)
                .clusterSecret(secret.getBytes(US_ASCII))
                .linger(Duration.ZERO));
    }
}
