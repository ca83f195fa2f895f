package io.rds4j.rpc.server;

import io.rds4j.core.buffer.FairShare;
import io.rds4j.rpc.support.MemoryLimits;
import java.util.concurrent.CancellationException;
import org.jspecify.annotations.Nullable;

/**
 * Shares a server's memory for long replies among its clients, from a reply's encoding until its client has it. The size of a reply
 * is not known in advance, so one at a time may exceed the limit, and replies cannot deadlock. Thread-safe.
 */
final class ReplyBudget {
    /** A reply of this size needs no count: the handlers bound their number, and then the carrier does. */
    private static final int UNCOUNTED_BYTES = 256 << 10;

    /** How often a waiting reply asks whether it is still wanted. */
    private static final long CHECK_MILLIS = 50;

    private final long limitBytes;
    private long heldBytes;

    /** The part of that which waits for clients. */
    private long sentBytes;

    private @Nullable Claim overdrawn;

    ReplyBudget(int maxMessageBytes) {
        limitBytes = MemoryLimits.forReplies(maxMessageBytes);
    }

    /** What one reply holds. One thread may use it at a time. */
    final class Claim implements ReplyRoom {
        private final ReplyChannel channel;
        private long bytes;
        private boolean sent;

        Claim(ReplyChannel channel) {
            this.channel = channel;
        }

        @Override
        public boolean tryGrow(long wanted) {
            if (wanted <= Math.max(bytes, UNCOUNTED_BYTES)) {
                return true;
            }
            synchronized (ReplyBudget.this) {
                long others = channel.account.replyBytes - bytes;
                if (!FairShare.allows(others, wanted - bytes, limitBytes - heldBytes) && !mayOverdraw()) {
                    return false;
                }
                hold(wanted);
                return true;
            }
        }

        /** A client that has replies to take gets no more until it has taken some. */
        private boolean mayOverdraw() {
            if (overdrawn == null && channel.account.sentBytes == 0 && sentBytes <= limitBytes) {
                overdrawn = this;
            }
            return equals(overdrawn);
        }

        /** It also gives up when the call is no longer wanted, by throwing {@link CancellationException}. */
        @Override
        public void grow(long wanted) {
            synchronized (ReplyBudget.this) {
                try {
                    while (!tryGrow(wanted)) {
                        if (!channel.isWanted()) {
                            throw new CancellationException();
                        }
                        ReplyBudget.this.wait(CHECK_MILLIS);
                    }
                } catch (InterruptedException closing) {
                    Thread.currentThread().interrupt();
                    throw new CancellationException();
                }
            }
        }

        /** Called when the reply has been made, and this much of it waits for the client. With 0 it frees everything. Idempotent. */
        void keep(long keptBytes) {
            if (bytes > 0) {
                synchronized (ReplyBudget.this) {
                    countSent(sent ? -bytes : 0);
                    hold(Math.min(bytes, keptBytes));
                    sent = true;
                    countSent(bytes);
                    overdrawn = equals(overdrawn) ? null : overdrawn;
                    ReplyBudget.this.notifyAll();
                }
            }
        }

        private void countSent(long change) {
            sentBytes += change;
            channel.account.sentBytes += change;
        }

        private void hold(long now) {
            heldBytes += now - bytes;
            channel.account.replyBytes += now - bytes;
            bytes = now;
        }
    }
}
