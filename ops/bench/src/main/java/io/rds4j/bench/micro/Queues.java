package io.rds4j.bench.micro;

import io.rds4j.RdsAddress;
import io.rds4j.RdsException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.TransportKind;
import io.rds4j.core.concurrent.WorkQueue;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;

/** One thread puts something in each queue and takes it out again. No datagram reaches a link. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH calls open.
public class Queues {
    private static final int RUN = 4096;

    private final ByteBuffer message = ByteBuffer.allocate(64);
    private final WorkQueue queue = new WorkQueue("unused", System::nanoTime);
    private final WorkQueue.Work work = queue.newWork(() -> {});
    private RdsNode node;
    private RdsSocket socket;

    /** It never starts, so what is sent to it stays in the log. */
    private RdsNode absent;

    private RdsAddress nowhere;

    @Setup
    public void open() throws RdsException {
        node = builder().open();
        socket = node.bind(0);
        absent = builder().build();
        nowhere = absent.address().port(1);
    }

    private static RdsNode.Builder builder() {
        return RdsNode.builder().address("127.0.0.1@0").transport(TransportKind.TCP);
    }

    @TearDown
    public void close() {
        node.close();
        absent.close();
    }

    @Benchmark
    @OperationsPerInvocation(RUN)
    public void inbox() throws RdsException {
        for (int i = 0; i < RUN; i++) {
            socket.send(message.clear(), socket.localAddress());
        }
        for (int i = 0; i < RUN; i++) {
            socket.receive(message.clear());
        }
    }

    /** With no link there are no bundles, so each datagram gets a header. */
    @Benchmark
    @OperationsPerInvocation(RUN)
    public long sendLog() throws RdsException {
        for (int i = 0; i < RUN; i++) {
            socket.send(message.clear(), nowhere);
        }
        return socket.cancelSentTo(nowhere);
    }

    @Benchmark
    public long workQueue() {
        work.queue();
        return queue.runDue();
    }
}
