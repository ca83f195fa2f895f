package io.rds4j.bench;

import java.io.IOException;

/** What is measured. A new one needs a constant here, an {@link Endpoint}, and its rows in {@link Plan}. */
enum Contender {
    RDS4J,
    BARE_SOCKET;

    Endpoint open() throws IOException {
        return switch (this) {
            case RDS4J -> new RdsEndpoint();
            case BARE_SOCKET -> new NioEndpoint();
        };
    }
}
