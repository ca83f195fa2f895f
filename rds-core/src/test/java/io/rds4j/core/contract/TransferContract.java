package io.rds4j.core.contract;

import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Traffic.text;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.Counter;
import io.rds4j.Datagram;
import io.rds4j.IncomingMessage;
import io.rds4j.OutgoingMessage;
import io.rds4j.RdsAddress;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** Datagrams arrive once, whole and in order, whatever their size, buffer or thread. */
interface TransferContract {
    @Test
    default void everySizeArrivesWhole(Ends ends) throws Exception {
        int largest = RdsSocket.MAX_DATAGRAM_BYTES;
        int[] sizes = {
            0,
            1,
            47,
            48,
            49,
            4095,
            4096,
            4097,
            8191,
            8192,
            8193,
            65_488,
            65_535,
            65_536,
            65_537,
            largest - 1,
            largest,
            0
        };
        Task sending = ends.rig.start(() -> {
            for (int size : sizes) {
                ends.sender.send(Traffic.random(size, size), ends.to);
            }
        });
        for (int size : sizes) {
            Datagram datagram = ends.receiver.receive();
            assertThat(datagram.source()).isEqualTo(ends.sender.localAddress());
            assertThat(Arrays.mismatch(datagram.bytes(), Traffic.random(size, size)))
                    .as("the first wrong byte of %d", size)
                    .isEqualTo(-1);
        }
        sending.join();
        Traffic.drain(ends.sender);

        long bytes = Arrays.stream(sizes).sum();
        assertThat(ends.near.statistics().get(Counter.DATAGRAMS_SENT)).isEqualTo(sizes.length);
        assertThat(ends.near.statistics().get(Counter.BYTES_SENT)).isEqualTo(bytes);
        assertThat(ends.far.statistics().get(Counter.DATAGRAMS_RECEIVED)).isEqualTo(sizes.length);
        assertThat(ends.far.statistics().get(Counter.BYTES_RECEIVED)).isEqualTo(bytes);
    }

    @Test
    default void randomSizesQueuedTogetherArriveWhole(Ends ends) throws Exception {
        SplittableRandom random = new SplittableRandom(1);
        int[] sizes = new int[ends.volume(400)];
        Arrays.setAll(sizes, i -> random.nextInt(1 << random.nextInt(19)));
        ends.receiver.setReceiveLimit(Integer.MAX_VALUE);
        for (int i = 0; i < sizes.length; i++) {
            ends.sender.send(Traffic.random(sizes[i], i), ends.to);
        }
        for (int i = 0; i < sizes.length; i++) {
            assertThat(Arrays.mismatch(ends.receiver.receive().bytes(), Traffic.random(sizes[i], i)))
                    .as("the first wrong byte of datagram %d", i)
                    .isEqualTo(-1);
        }
    }

    @Test
    default void theSourceIsWhereToReply(Ends ends) throws Exception {
        for (int i = 0; i < ends.volume(500); i++) {
            ends.sender.send(Traffic.numbered(0, i), ends.to);
            Datagram request = ends.receiver.receive();
            ends.receiver.send(request.bytes(), request.source());
            Datagram reply = ends.sender.receive();
            Traffic.check(reply.bytes(), 0, i);
            assertThat(reply.source()).isEqualTo(ends.to);
        }
    }

    @Test
    default void aSocketCanSendToItself(Ends ends) throws Exception {
        RdsAddress self = ends.sender.localAddress();
        assertThat(Traffic.pass(ends.sender, self, ends.sender)).isEqualTo(self);
    }

    @Test
    default void everyKindOfBufferWorksAndIsFreeAtOnce(Ends ends) throws Exception {
        List<Supplier<ByteBuffer>> kinds = List.of(
                () -> ByteBuffer.allocate(6_000),
                () -> ByteBuffer.allocate(6_013).position(13).slice(),
                () -> ByteBuffer.allocate(6_000).order(ByteOrder.LITTLE_ENDIAN),
                () -> ByteBuffer.allocateDirect(6_000),
                () -> ByteBuffer.allocateDirect(6_000).order(ByteOrder.LITTLE_ENDIAN));
        int round = 0;
        for (Supplier<ByteBuffer> kind : kinds) {
            for (int size : new int[] {1, 21, 5_000}) {
                for (boolean readOnly : new boolean[] {false, true}) {
                    byte[] payload = Traffic.random(size, round++);
                    ByteBuffer backing = kind.get().put(3, payload).position(3).limit(3 + size);
                    ByteBuffer from = readOnly ? backing.asReadOnlyBuffer().order(backing.order()) : backing;
                    ends.sender.send(from, ends.to);
                    assertThat(from.position()).isEqualTo(3 + size);
                    assertThat(from.limit()).isEqualTo(3 + size);
                    backing.put(3, new byte[size]);

                    ByteBuffer into = kind.get().position(5);
                    ends.receiver.receive(into);
                    assertThat(Traffic.written(into))
                            .hasSize(5 + size)
                            .startsWith(new byte[5])
                            .endsWith(payload);
                    assertThat(into.limit()).isEqualTo(6_000);
                    assertThat(into.order()).isEqualTo(backing.order());
                }
            }
        }
    }

    @Test
    default void aDatagramIsGatheredAndScattered(Ends ends) throws Exception {
        byte[] payload = Traffic.random(10_000, 2);
        ByteBuffer[] parts = {
            ByteBuffer.wrap(payload, 0, 7),
            ByteBuffer.allocate(0),
            ByteBuffer.allocateDirect(4_993).put(payload, 7, 4_993).flip(),
            ByteBuffer.wrap(payload, 5_000, 5_000).asReadOnlyBuffer()
        };
        assertThat(ends.sender.sendmsg(new OutgoingMessage(parts).to(ends.to))).isEqualTo(SendStatus.QUEUED);
        assertThat(parts).noneMatch(ByteBuffer::hasRemaining);
        ends.sender.sendmsg(new OutgoingMessage().to(ends.to));

        ByteBuffer[] into = {
            ByteBuffer.allocateDirect(4_097), ByteBuffer.allocate(0), ByteBuffer.allocate(6_000), ByteBuffer.allocate(9)
        };
        IncomingMessage message = new IncomingMessage(into);
        assertThat(ends.receiver.recvmsg(message)).isTrue();
        assertThat(message.source()).isEqualTo(ends.sender.localAddress());
        assertThat(message.length()).isEqualTo(10_000);
        assertThat(message.isTruncated()).isFalse();
        assertThat(message.controls()).isEmpty();
        assertThat(Traffic.written(into[0])).isEqualTo(Arrays.copyOf(payload, 4_097));
        assertThat(Traffic.written(into[2])).isEqualTo(Arrays.copyOfRange(payload, 4_097, 10_000));
        assertThat(into[3].position()).isZero();

        ends.receiver.recvmsg(message);
        assertThat(message.isNotification()).isFalse();
        assertThat(message.length()).isZero();
    }

    @Test
    default void eachThreadsDatagramsStayInOrderOnASharedSocket(Ends ends) throws Exception {
        int threads = 6;
        int each = ends.volume(2_000);
        ends.sender.setSendLimit(128 * 1024);
        ends.receiver.setReceiveLimit(32 * 1024);
        List<Task> senders = new ArrayList<>();
        for (int thread = 0; thread < threads; thread++) {
            int stream = thread;
            senders.add(ends.rig.start(() -> {
                for (int i = 0; i < each; i++) {
                    ends.sender.send(Traffic.numbered(stream, i), ends.to);
                }
            }));
        }
        Traffic.expectStreams(ends.receiver, threads, each);
        for (Task sender : senders) {
            sender.join();
        }
        Traffic.drain(ends.sender);
        Traffic.expectNothing(ends.receiver);
    }

    @Test
    default void manySocketsStreamBothWaysInOrder(Ends ends) throws Exception {
        int perSide = 3;
        int each = ends.volume(500);
        List<RdsSocket> sockets = new ArrayList<>();
        for (int i = 0; i < 2 * perSide; i++) {
            sockets.add(bind(i < perSide ? ends.near : ends.far));
        }
        List<Task> tasks = new ArrayList<>();
        for (int i = 0; i < sockets.size(); i++) {
            RdsSocket socket = sockets.get(i);
            int stream = i % perSide;
            List<RdsSocket> others = i < perSide ? sockets.subList(perSide, 2 * perSide) : sockets.subList(0, perSide);
            tasks.add(ends.rig.start(() -> Traffic.expectStreams(socket, perSide, each)));
            tasks.add(ends.rig.start(() -> {
                for (int index = 0; index < each; index++) {
                    for (RdsSocket other : others) {
                        socket.send(Traffic.numbered(stream, index), other.localAddress());
                    }
                }
                Traffic.drain(socket);
            }));
        }
        for (Task task : tasks) {
            task.join();
        }
        for (RdsSocket socket : sockets) {
            Traffic.expectNothing(socket);
        }
    }

    @Test
    default void eachDatagramGoesToOneOfManyReceivingThreads(Ends ends) throws Exception {
        int threads = 4;
        int each = ends.volume(1_000);
        Set<Integer> seen = ConcurrentHashMap.newKeySet();
        List<Task> readers = new ArrayList<>();
        for (int thread = 0; thread < threads; thread++) {
            readers.add(ends.rig.blocked(() -> {
                for (int i = 0; i < each; i++) {
                    byte[] bytes = ends.receiver.receive().bytes();
                    int index = ByteBuffer.wrap(bytes).getInt(Integer.BYTES);
                    Traffic.check(bytes, 0, index);
                    seen.add(index);
                }
            }));
        }
        Traffic.send(ends.sender, ends.to, 0, threads * each);
        for (Task reader : readers) {
            reader.join();
        }
        assertThat(seen).hasSize(threads * each);
    }

    @Test
    default void aBatchLargerThanTheLimitsArrivesInOrder(Ends ends) throws Exception {
        int count = ends.volume(3_000);
        ends.sender.setSendLimit(32 * 1024);
        ends.receiver.setReceiveLimit(8 * 1024);
        ByteBuffer[] payloads = new ByteBuffer[count + 2];
        Arrays.setAll(payloads, i -> ByteBuffer.wrap(Traffic.numbered(0, i)));
        assertThat(ends.sender.sendBatch(payloads, 0, 0, ends.to)).isZero();
        assertThatThrownBy(() -> ends.sender.sendBatch(payloads, 3, count, ends.to))
                .isInstanceOf(IndexOutOfBoundsException.class);

        Task reading = ends.rig.start(() -> Traffic.expect(ends.receiver, 1, count + 1));
        assertThat(ends.sender.sendBatch(payloads, 1, count, ends.to)).isEqualTo(count);
        reading.join();

        assertThat(Arrays.copyOfRange(payloads, 1, count + 1)).noneMatch(ByteBuffer::hasRemaining);
        assertThat(payloads[0].position()).isZero();
        assertThat(payloads[count + 1].position()).isZero();
    }

    @Test
    default void aPingIsAnsweredByTheNodeWithAnEmptyDatagram(Ends ends) throws Exception {
        RdsAddress node = ends.far.address().port(0);
        ends.sender.send(new byte[0], node);
        ends.sender.send(text("a payload is ignored"), node);

        for (int i = 0; i < 2; i++) {
            Datagram pong = ends.sender.receive();
            assertThat(pong.source()).isEqualTo(node);
            assertThat(pong.bytes()).isEmpty();
        }
        Traffic.drain(ends.sender);
        assertThat(ends.far.statistics().get(Counter.PINGS)).isEqualTo(2);
        Traffic.expectNothing(ends.receiver);
    }
}
