package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.cli.tls.Pem;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Await;
import org.junit.jupiter.api.Test;

class TlsIT extends Commands {
    private static final String HOST = "127.0.0.1";

    @Test
    void aRunningCommandTakesUpNewFiles() throws Exception {
        Authority old = new Authority();
        Authority next = new Authority();
        Run recv = rds(RECV + " --count 1 --allow 127.0.0.0/8"
                + Pem.write(folder, "recv", old.issue(HOST), old).flags());
        Run send = rds(
                SEND + " --to " + recv.address()
                        + Pem.write(folder, "send", next.issue(HOST), next).flags(),
                "secret\n");
        Await.until("the sender says why it cannot connect", () -> send.err().contains("TLS: "));
        assertThat(recv.out()).isEmpty();

        Pem.write(folder, "recv", next.issue(HOST), next);

        send.exits(0);
        assertThat(recv.exits(0).out()).isEqualTo("secret\n");
    }
}
