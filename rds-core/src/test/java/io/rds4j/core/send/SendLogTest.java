package io.rds4j.core.send;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.Delivery;
import io.rds4j.core.buffer.Payload;
import io.rds4j.core.flow.Counters;
import io.rds4j.core.flow.NodeMemory;
import io.rds4j.core.flow.Resources;
import io.rds4j.core.loop.IoLoops;
import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Header;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Drives a log with random steps, beside a plain list that says what it should hold. */
class SendLogTest {
    private static final int[] SIZES = {0, 1, 64, 700, 1232, 5000, 70_000, 300_000};

    private record Entry(long sequence, int port, int length) {}

    private final NodeMemory memory = new NodeMemory(1 << 30);
    private final Resources resources =
            new Resources(new IoLoops(() -> 0, memory::newCaches, 1, false), memory, new Counters());
    private final SendQueue queue = new SendQueue(resources, 100);
    private final SendLog log = queue.log;
    private final SendAccount account =
            new SendAccount(9, resources.counters(), resources.shares(), 1, SendAccount.Listener.NONE);
    private final List<Entry> held = new ArrayList<>();
    private final Map<Long, Delivery> expected = new HashMap<>();
    private final Map<Long, Delivery> receipts = new HashMap<>();
    private final TreeSet<Long> frameEnds = new TreeSet<>(List.of(Long.MIN_VALUE));
    private int ports;
    private int bundles;
    private long begun;
    private long sentOnLink;

    static LongStream seeds() {
        return LongStream.range(0, 80);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void everyFrameGoesInOrderAndGetsOneOutcome(long seed) {
        Random random = new Random(seed);
        boolean bundling = seed % 2 == 1;
        log.setBundling(bundling);
        ports = seed % 4 < 2 ? 3 : 12;
        IntStream.range(2, 2 + ports).forEach(port -> queue.flows.findOrAdd(account, port));

        for (int step = 0; step < 600; step++) {
            switch (random.nextInt(12)) {
                case 0, 1, 2 -> transmit(random);
                case 3 -> acknowledge(frameEnds.floor(begun - random.nextInt(4)));
                case 4 -> cancel(2 + random.nextInt(ports));
                case 5 -> reconnect();
                default -> append(2 + random.nextInt(ports), SIZES[random.nextInt(1 + random.nextInt(SIZES.length))]);
            }
            assertThat(account.pending()).isEqualTo(held.size());
            assertThat(visited()).isEqualTo(held.size());
            assertThat(log.hasUnsent()).isEqualTo(held.stream().anyMatch(entry -> entry.sequence() > sentOnLink));
        }
        IntStream.range(2, 2 + ports).forEach(this::cancel);

        assertThat(bundles > 0).isEqualTo(bundling);
        assertThat(receipts).isEqualTo(expected);
        assertThat(memory.sending().used()).isZero();
    }

    @Test
    void givingUpManyFlowsOneByOneSearchesTheLogOnlyAFewTimes() {
        int flows = 20_000;
        for (int port = 2; port < 2 + flows; port++) {
            append(port, 100);
        }
        long memoryInUse = memory.sending().used();
        int packings = 0;

        for (int port = 1 + flows; port >= 2; port--) {
            Flow flow = queue.flows.findOrAdd(account, port);
            assertThat(log.giveUp(List.of(flow), Delivery.CANCELLED, flow.pendingBytes, queue.inFlight))
                    .isOne();
            long now = memory.sending().used();
            if (now != memoryInUse) {
                assertThat(port - 2).as("flows left at a packing").isLessThanOrEqualTo(flows >> ++packings);
            }
            memoryInUse = now;
        }

        assertThat(receipts).hasSize(flows / 5);
        assertThat(memoryInUse).isZero();
    }

    private int visited() {
        int[] count = {0};
        for (boolean transmitted : List.of(true, false)) {
            log.visit(transmitted, (bytes, at) -> (count[0] += Bundle.count(bytes, at)) > 0);
        }
        return count[0];
    }

    private void append(int port, int length) {
        byte[] payload = new byte[length];
        Arrays.fill(payload, (byte) (port + length));
        if (hasReceipt(log.nextSequence())) {
            log.seal();
        }
        long sequence = log.append(9, port, Payload.SINGLE, ByteBuffer.wrap(payload), length);
        account.charge(1, length + 64);
        queue.flows.findOrAdd(account, port).add(length + 64, false);
        if (hasReceipt(sequence)) {
            log.seal();
            log.outcomes.owe(
                    sequence,
                    outcome -> assertThat(receipts.put(sequence, outcome)).isNull());
        }
        held.add(new Entry(sequence, port, length));
    }

    private void transmit(Random random) {
        if (!log.hasUnsent()) {
            return;
        }
        ByteBuffer run = log.claim(random.nextInt(8) == 0);
        int at = run.position();
        if (random.nextBoolean()) {
            log.takeBackUnwritten(run.position(at + random.nextInt(run.remaining())));
        }
        for (; at < run.limit(); at += Header.frameBytes(run, at)) {
            int frame = at;
            Bundle.visit(run, at, (sequence, from, length) -> {
                Entry sent = new Entry(sequence, Header.destinationPort(run, frame), length);
                check(sent, Header.flags(run, frame), run.slice(from, length));
                return true;
            });
            frameEnds.add(sentOnLink);
            bundles += Bundle.count(run, at) > 1 ? 1 : 0;
        }
        if (random.nextInt(4) == 0) {
            acknowledge(begun); // As a fast peer does, while the write is still returning.
        }
        log.unpin();
    }

    private void check(Entry sent, int flags, ByteBuffer bytes) {
        Entry due = held.stream()
                .filter(entry -> entry.sequence() > sentOnLink)
                .findFirst()
                .orElseThrow();
        assertThat(sent).isEqualTo(due);
        assertThat(flags).isEqualTo(due.sequence() <= begun ? Header.RETRANSMITTED : 0);
        byte[] payload = new byte[due.length()];
        Arrays.fill(payload, (byte) (due.port() + due.length()));
        assertThat(bytes.mismatch(ByteBuffer.wrap(payload))).isEqualTo(-1);
        sentOnLink = due.sequence();
        begun = Math.max(begun, sentOnLink);
    }

    private static boolean hasReceipt(long sequence) {
        return sequence % 5 == 0;
    }

    private void acknowledge(long through) {
        log.release(through, Delivery.DELIVERED);
        settle(entry -> entry.sequence() <= through, entry -> Delivery.DELIVERED);
    }

    private void cancel(int port) {
        Flow flow = queue.flows.findOrAdd(account, port);
        assertThat(log.giveUp(List.of(flow), Delivery.CANCELLED, flow.pendingBytes, queue.inFlight))
                .isEqualTo(held.stream().filter(entry -> entry.port() == port).count());
        settle(
                entry -> entry.port() == port,
                entry -> entry.sequence() <= begun ? Delivery.UNKNOWN : Delivery.CANCELLED);
    }

    private void reconnect() {
        assertThat((long) log.rewind())
                .isEqualTo(
                        held.stream().filter(entry -> entry.sequence() <= begun).count());
        sentOnLink = 0;
    }

    private void settle(Predicate<Entry> which, Function<Entry, Delivery> outcome) {
        held.stream()
                .filter(which.and(entry -> hasReceipt(entry.sequence())))
                .forEach(entry -> expected.put(entry.sequence(), outcome.apply(entry)));
        held.removeIf(which);
    }
}
