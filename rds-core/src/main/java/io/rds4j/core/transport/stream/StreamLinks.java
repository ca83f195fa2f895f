package io.rds4j.core.transport.stream;

import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Makes a node's links out of streams. Those on one loop share its memory for incomplete frames. Under the control lock. */
public final class StreamLinks {
    private static final long LEAST_FRAME_MEMORY_BYTES = 2 << 20;

    private final Map<IoLoop, FrameMemory> memories = new HashMap<>();
    private final AtomicInteger ioLoops = new AtomicInteger();
    private final long memoryLimit;
    private final Layer layer;

    /** A layer, such as TLS, between a raw stream and its frames. */
    public interface Layer {
        Layer NONE = (stream, dialled) -> stream;

        ByteStream cover(ByteStream stream, boolean dialled);
    }

    public StreamLinks(long memoryLimit, Layer layer) {
        this.memoryLimit = memoryLimit;
        this.layer = layer;
    }

    public Link dial(ByteStream stream, LinkHandler handler) {
        StreamLink link = new StreamLink(layer.cover(stream, true), this::memoryOf);
        link.start(handler);
        return link;
    }

    public void accept(ByteStream stream, Acceptor acceptor) {
        StreamLink link = new StreamLink(layer.cover(stream, false), this::memoryOf);
        link.start(acceptor.accept(link));
    }

    /** The I/O loops divide an eighth of the node's limit. */
    private FrameMemory memoryOf(IoLoop loop) {
        return memories.computeIfAbsent(loop, unused -> {
            long total = loop.isControl() ? 0 : memoryLimit / 8;
            ioLoops.addAndGet(loop.isControl() ? 0 : 1);
            return new FrameMemory(
                    loop.memory().scratch(),
                    () -> Math.max(LEAST_FRAME_MEMORY_BYTES, total / Math.max(1, ioLoops.get())));
        });
    }
}
