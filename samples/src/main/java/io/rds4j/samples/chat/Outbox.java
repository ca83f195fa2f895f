package io.rds4j.samples.chat;

import io.rds4j.Delivery;
import io.rds4j.InvalidAddressException;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsSocket;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Sends without waiting, and reports each line whose receipt is bad. Receipts come on the node's event thread. */
final class Outbox {
    private static final int QUOTED_CHARACTERS = 40;

    private record Loss(long lines, String first) {}

    private final RdsSocket socket;
    private final Runnable onSettled;
    private final AtomicLong pending = new AtomicLong();
    private final Map<String, Loss> unreported = new ConcurrentHashMap<>();
    private long lost;

    /** Makes an outbox that calls {@code onSettled} whenever nothing is {@link #pending} any more. */
    Outbox(RdsSocket socket, Runnable onSettled) {
        this.onSettled = onSettled;
        this.socket = socket;
        socket.setSendTimeout(Duration.ZERO);
    }

    /** Returns the receipt to come, or null if the queue is full or the address is invalid. */
    @Nullable
    CompletableFuture<Delivery> offer(RdsAddress to, ChatMessage message) {
        try {
            return socket.sendWithReceipt(message.encode(), to);
        } catch (RdsException | InvalidAddressException refused) {
            return null;
        }
    }

    /** Offers a message that is {@link #pending} until its outcome is known. Returns whether it was queued. */
    boolean offerAndFollow(Member to, ChatMessage message) {
        CompletableFuture<Delivery> receipt = offer(to.address, message);
        if (receipt == null) {
            return false;
        }
        String label = to.label;
        pending.incrementAndGet();
        var unused = receipt.thenAccept(outcome -> {
            if (!outcome.isSuccess()) {
                lose(label, message);
            }
            if (pending.decrementAndGet() == 0) {
                onSettled.run();
            }
        });
        return true;
    }

    void lose(String label, ChatMessage message) {
        if (message.kind() == ChatMessage.Kind.SAY) {
            unreported.merge(label, new Loss(1, message.body()), (old, one) -> new Loss(old.lines + 1, old.first));
        }
    }

    long pending() {
        return pending.get();
    }

    /** Reports what is new, and returns the number of all losses so far. */
    long report(Display display) {
        for (String label : List.copyOf(unreported.keySet())) {
            Loss loss = Objects.requireNonNull(unreported.remove(label));
            lost += loss.lines;
            String quote = Text.printable(loss.first).replaceFirst("(.{" + QUOTED_CHARACTERS + "}).+", "$1...");
            display.warn((loss.lines == 1 ? "1 line" : loss.lines + " lines") + " may not have reached " + label
                    + ", starting with: " + quote);
        }
        return lost;
    }
}
