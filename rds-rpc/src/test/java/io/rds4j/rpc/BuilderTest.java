package io.rds4j.rpc;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.rds4j.rpc.contract.Store;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class BuilderTest {
    @Test
    void badSettingsAreRefusedWithTheirCause() {
        assertRefused("already has a handler", () -> Store.server().handle(Store.INCREMENT, (number, caller) -> 0));
        assertRefused("handlers must be positive", () -> RpcServer.builder().maxHandlers(0));
        assertRefused("from 0 to 65535", () -> RpcServer.builder().open(Carrier.tcp("127.0.0.1"), 65_536));
        assertRefused("1 KiB to 1 GiB", () -> RpcClient.builder().maxMessageBytes(Integer.MAX_VALUE));
        assertRefused("timeout must be positive", () -> RpcClient.builder().timeout(Duration.ZERO));
        assertRefused("255 bytes", () -> new Credential.Sys("é".repeat(128), 0, 0, List.of()));
        assertRefused("16 groups", () -> new Credential.Sys("", 0, 0, Collections.nCopies(17, 0)));
    }

    private static void assertRefused(String cause, ThrowingCallable setting) {
        assertThatIllegalArgumentException().isThrownBy(setting).withMessageContaining(cause);
    }
}
