package io.rds4j.core.identity;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.trials.fuzz.FuzzTarget;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.UUID;

/** The name that a peer claims under TLS. It is borne out only if it has one of the certificate's names in it. */
public final class ClaimTarget implements FuzzTarget {
    private static final CertifiedNames CERTIFICATE =
            new CertifiedNames("CN=a", Set.of("orders", "*.fleet"), Set.of("id://orders"));

    @Override
    public void feed(byte[] input) {
        String name = new String(input, StandardCharsets.UTF_8);
        Hello hello = new Hello(new UUID(1, 2), 0, 0, LaneId.FIRST, Hello.ACCEPTED, name, null);
        if (CERTIFICATE.unproved(hello, null) == null && !CertifiedNames.isAnonymous(hello)) {
            assertThat(name.toLowerCase(Locale.ROOT))
                    .matches("(orders|[^.]+\\.fleet)\\.?(@[0-9]+)?(#[0-9]+)?|id://orders(#[0-9]+)?");
        }
    }

    @Override
    public List<byte[]> seeds() {
        return FuzzTarget.texts("orders@7000#1", "a.fleet.", "id://orders", "[fe80::1%eth0]");
    }
}
