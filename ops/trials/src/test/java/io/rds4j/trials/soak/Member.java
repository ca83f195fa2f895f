package io.rds4j.trials.soak;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Traffic;
import io.rds4j.trials.Child;
import io.rds4j.trials.Footprint;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;

/** One incarnation of one of the soak's processes. It streams to every other member, and checks what it reads. */
final class Member {
    static final int MEMORY_LIMIT = 32 << 20;

    /** Well above the longest fault. What was queued for a member that was replaced ends after it. */
    private static final Duration FORGET_TIME = Duration.ofSeconds(25);

    private static final int PORT = 4000;
    private static final int BURST = 10;
    private static final long BURST_GAP_NANOS = 10_000_000;

    private final Path folder;
    private final int id;
    private final int incarnation;
    private final RdsNode node;
    private final RdsSocket socket;
    private final List<Thread> senders = new ArrayList<>();
    private final Map<Integer, Journal> incoming = new HashMap<>();
    private final Thread reader = new Thread(this::read);
    private final AtomicInteger unsettled = new AtomicInteger();
    private volatile boolean stopping;
    private volatile boolean ending;

    private Member(Path folder, int id, int incarnation, String name, String address) throws RdsException {
        this.folder = folder;
        this.id = id;
        this.incarnation = incarnation;
        node = RdsNode.builder()
                .address(address)
                .name(name)
                .forgetTime(FORGET_TIME)
                .transport(TransportKind.TCP)
                .memoryLimit(MEMORY_LIMIT)
                .build();
        socket = node.bind(PORT);
        socket.setSendTimeout(Duration.ofMillis(100));
        socket.setReceiveTimeout(Duration.ofMillis(100));
        node.start();
        reader.start();
    }

    public static void main(String[] arguments) throws Exception {
        Child.serve(new Member(
                Path.of(arguments[0]),
                Integer.parseInt(arguments[1]),
                Integer.parseInt(arguments[2]),
                arguments[3],
                arguments[4])::answer);
    }

    private Object answer(String[] words) throws Exception {
        switch (words[0]) {
            case "send" -> {
                RdsAddress to = NodeAddress.parse(words[2]).port(PORT);
                senders.add(new Thread(
                        () -> send(new Journal(folder, id, incarnation, Integer.parseInt(words[1])), to)));
                senders.get(senders.size() - 1).start();
            }
            case "stop" -> {
                stopping = true;
                for (Thread sender : senders) {
                    sender.join();
                }
                Await.until("every outcome is in its journal", () -> unsettled.get() == 0);
            }
            case "end" -> {
                ending = true;
                reader.join();
            }
            case "measure" -> {
                return Footprint.ofThisJvm();
            }
            default -> {}
        }
        return node.address();
    }

    private void send(Journal journal, RdsAddress to) {
        for (int number = 0; !stopping && number < Journal.MOST_DATAGRAMS; ) {
            int next = number;
            journal.setSent(next + 1);
            try {
                var unused = socket.sendWithReceipt(ByteBuffer.wrap(payload(id << 16 | incarnation, next)), to)
                        .thenAccept(outcome -> {
                            journal.setOutcome(next, outcome);
                            unsettled.decrementAndGet();
                        });
                unsettled.incrementAndGet();
                number++;
            } catch (RdsTimeoutException noRoom) {
                journal.setSent(next);
            } catch (RdsException failure) {
                throw new UncheckedIOException(failure);
            }
            if (number % BURST == 0) {
                LockSupport.parkNanos(BURST_GAP_NANOS);
            }
        }
    }

    private void read() {
        while (true) {
            boolean last = ending;
            try {
                byte[] bytes = socket.receive().bytes();
                int stream = ByteBuffer.wrap(bytes).getInt(0);
                int number = ByteBuffer.wrap(bytes).getInt(Integer.BYTES);
                if (!Arrays.equals(bytes, payload(stream, number))) {
                    throw new AssertionError("datagram " + number + " of stream " + stream + " is damaged");
                }
                incoming.computeIfAbsent(stream, same -> new Journal(folder, stream >> 16, stream & 0xFFFF, id))
                        .onRead(number, incarnation);
            } catch (RdsTimeoutException quiet) {
                if (last) {
                    return;
                }
            } catch (RdsException failure) {
                throw new UncheckedIOException(failure);
            }
        }
    }

    private static byte[] payload(int stream, int number) {
        if (number % 5000 != 4999) {
            return Traffic.numbered(stream, number);
        }
        byte[] large = Traffic.random(RdsSocket.MAX_DATAGRAM_BYTES, number);
        ByteBuffer.wrap(large).putInt(stream).putInt(number);
        return large;
    }
}
