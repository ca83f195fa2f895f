package io.rds4j.core.send;

import io.rds4j.Delivery;
import io.rds4j.RdmaCookie;
import io.rds4j.core.transport.Cork;
import io.rds4j.core.transport.RdmaRequest;
import io.rds4j.core.wire.Extensions;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What goes with a datagram besides its payload.
 *
 * @param receipt told the datagram's outcome once, under locks, if it is queued
 * @param operations none, one, or a transfer and then an atomic. The second begins only if the first succeeds.
 * @param silent whether there are only operations, and no datagram
 * @param eager whether its sender cannot wait, so that it is queued even for a congested port, or beyond the window
 * @param cork what holds back the write of a datagram that is otherwise plain
 */
public record Envelope(
        @Nullable Consumer<Delivery> receipt,
        @Nullable RdmaCookie cookie,
        List<Operation> operations,
        boolean silent,
        boolean eager,
        @Nullable Cork cork) {
    public static final Envelope PLAIN = new Envelope(null, null, List.of(), false, false);

    public Envelope(
            @Nullable Consumer<Delivery> receipt,
            @Nullable RdmaCookie cookie,
            List<Operation> operations,
            boolean silent,
            boolean eager) {
        this(receipt, cookie, operations, silent, eager, null);
    }

    public static Envelope corked(Cork cork) {
        return new Envelope(null, null, List.of(), false, false, cork);
    }

    @SuppressWarnings("ReferenceEquality") // An equal one only takes the longer way.
    boolean isPlain() {
        return this == PLAIN || cork != null;
    }

    /** Returns the read or write that the datagram tells its receiver of, if there is one. */
    public RdmaRequest.@Nullable Transfer transfer() {
        return !operations.isEmpty() && operations.get(0).request instanceof RdmaRequest.Transfer first ? first : null;
    }

    /** Writes the extensions of the datagram's header. */
    void stamp(ByteBuffer buffer, int at) {
        RdmaRequest.Transfer transfer = transfer();
        if (cookie != null) {
            Extensions.setCookie(buffer, at, cookie);
        } else if (transfer != null) {
            Extensions.setUsedKey(buffer, at, transfer.key());
        }
    }
}
