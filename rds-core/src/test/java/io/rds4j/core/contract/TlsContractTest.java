package io.rds4j.core.contract;

import io.rds4j.RdsNode;
import io.rds4j.core.testing.Authority;
import io.rds4j.core.testing.Rig;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.BeforeAll;

class TlsContractTest extends RemoteSocketContract {
    private static SSLContext context;

    @BeforeAll
    static void issue() throws Exception {
        context = new Authority().context("127.0.0.1", "service");
    }

    @Override
    protected RdsNode.Builder newNode() {
        return Rig.tcp().tls(context);
    }

    @Override
    protected int volume(int usual) {
        return usual / 4;
    }
}
