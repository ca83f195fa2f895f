package io.rds4j.ib.soft.queue;

import io.rds4j.ib.packet.DropReason;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.TransportHeaders;
import io.rds4j.ib.packet.UdRules;
import io.rds4j.ib.soft.engine.DeviceEngine;
import io.rds4j.ib.soft.engine.EngineContext;
import io.rds4j.ib.soft.engine.PacketHandler;
import io.rds4j.ib.soft.engine.PacketReader;
import io.rds4j.ib.soft.engine.SoftRegion;
import io.rds4j.ib.soft.engine.UdpDestination;
import io.rds4j.ib.soft.net.PacketPort.Outcome;
import io.rds4j.ib.verbs.CompletionStatus;
import io.rds4j.ib.verbs.DatagramQueuePair;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.WorkRequest;
import java.io.IOException;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** A UD queue pair. A SEND completes once it has been handed to the socket. */
public final class UnreliableQueuePair implements DatagramQueuePair, PacketHandler {
    private final EngineContext context;
    private final DeviceEngine engine;
    private final QueuePairConfig config;
    private final PostedReceives receives;
    private final int queueKey;
    private final int number;
    private long psn;
    /** The last datagram found no receive, so waiting for one is likely in vain. */
    private boolean starved;

    private boolean failed;
    private boolean closed;

    public UnreliableQueuePair(EngineContext context, QueuePairConfig config, int queueKey) throws IOException {
        this.context = context;
        this.config = config;
        this.queueKey = queueKey;
        engine = context.engine;
        receives = new PostedReceives(engine, config);
        number = engine.queuePairs.add(this);
    }

    @Override
    public int number() {
        return number;
    }

    @Override
    public Receives prepareReceives(long id, MemoryRegion region, int offset, int length, int stride, int count) {
        return receives.prepare(id, region, offset, length, stride, count);
    }

    @Override
    public Destination destination(InetAddress address, int udpPort, int queuePairNumber, int key) throws IOException {
        context.checkObjectLimit();
        synchronized (engine) {
            return context.objects.add(new Target(
                    context, new UdpDestination(address, udpPort), engine.mtus.towards(address), queuePairNumber, key));
        }
    }

    @Override
    public void post(Destination to, SendList requests) throws IOException {
        Target target = (Target) to;
        for (int i = 0; i < requests.size(); i++) {
            WorkRequest request = requests.get(i);
            SoftRegion.of(request.region(), request.offset, request.length);
            if (request.operation != SendList.SEND && request.operation != SendList.SEND_WITH_IMMEDIATE) {
                throw new IOException("a datagram queue pair can only SEND");
            }
            if (request.length > target.mtu) {
                throw new IOException("a datagram of " + request.length + " bytes is over the MTU of " + target.mtu);
            }
        }
        if (requests.size() > config.sendDepth()) {
            throw new IOException("the send queue holds only " + config.sendDepth() + " requests");
        }
        synchronized (engine) {
            if (closed) {
                throw new IOException("the queue pair is closed");
            }
            engine.clock.tick();
            for (int i = 0; i < requests.size(); i++) {
                send(target, requests.get(i));
            }
        }
    }

    private void send(Target target, WorkRequest request) {
        SoftRegion region = (SoftRegion) request.region();
        if (failed || !region.allows(config.domain(), SoftRegion.LOCAL_READ)) {
            config.completions()
                    .add(request.id, failed ? CompletionStatus.FLUSHED : CompletionStatus.LOCAL_PROTECTION_ERROR);
            fail();
            return;
        }
        int opcode = request.operation == SendList.SEND ? Opcode.UD_SEND : Opcode.UD_SEND_IMMEDIATE;
        TransportHeaders headers = engine.writer.begin(opcode, target.number, psn++);
        headers.solicited = request.has(SendList.SOLICITED);
        headers.queueKey = target.queueKey;
        headers.sourceQp = number;
        headers.immediate = request.immediate;
        if (engine.writer.send(target.peer, region, request.offset, request.length) == Outcome.TOO_LONG) {
            engine.mtus.limit(target.peer.address(), target.mtu / 2);
            config.completions().add(request.id, CompletionStatus.LOCAL_LENGTH_ERROR);
            fail();
        } else if (request.has(SendList.SIGNALLED)) {
            config.completions().add(request.id, CompletionStatus.SUCCESS);
        }
    }

    @Override
    public boolean shouldDefer(PacketReader packet) {
        return !failed
                && !starved
                && receives.isEmpty()
                && !config.completions().isEmpty();
    }

    @Override
    public @Nullable DropReason receive(PacketReader packet) {
        starved = receives.isEmpty();
        TransportHeaders headers = packet.headers;
        DropReason drop = UdRules.check(headers, queueKey);
        if (drop != null) {
            return drop;
        }
        if (starved) {
            return DropReason.NO_RECEIVE;
        }
        int bytes = ROUTE_HEADER_BYTES + headers.payloadLength;
        // Anyone can send here, so a long datagram must not fail the queue pair.
        if (bytes > receives.capacity()) {
            return DropReason.BAD_LENGTH;
        }
        SoftRegion memory = receives.memory();
        if (memory == null) {
            receives.fail(CompletionStatus.LOCAL_PROTECTION_ERROR);
            fail();
            return DropReason.NO_RECEIVE;
        }
        packet.writeRouteHeader(memory.bytes, receives.offset());
        packet.copyPayload(memory, receives.offset() + ROUTE_HEADER_BYTES);
        receives.complete(bytes, headers);
        return null;
    }

    private void fail() {
        failed = true;
        receives.flush();
    }

    @Override
    public void close() {
        synchronized (engine) {
            if (context.objects.remove(this)) {
                closed = true;
                receives.close();
                engine.queuePairs.remove(number);
            }
        }
    }

    private record Target(EngineContext context, UdpDestination peer, int mtu, int number, int queueKey)
            implements Destination {
        @Override
        public void close() {
            context.objects.remove(this);
        }
    }
}
