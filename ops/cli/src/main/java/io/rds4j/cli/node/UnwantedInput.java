package io.rds4j.cli.node;

import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsSocket;
import java.time.Duration;

/** Discards a socket's unread datagrams, so that closing it logs no warning. */
public final class UnwantedInput {
    private UnwantedInput() {}

    public static void discard(RdsSocket socket) throws RdsException {
        if (!socket.isOpen()) {
            return;
        }
        try {
            socket.shutdownInput(Duration.ZERO);
        } catch (RdsInterruptedException shutDownAnyway) {
            // The interrupt stays set.
        }
        IncomingMessage nowhere = new IncomingMessage().timeout(Duration.ZERO);
        while (socket.recvmsg(nowhere)) {}
    }
}
