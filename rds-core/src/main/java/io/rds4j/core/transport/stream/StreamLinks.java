package io.rds4j.core.transport.stream;

import io.rds4j.core.buffer.ChunkPool;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;

/** Makes a node's links out of streams. They share its memory for incomplete frames. Under the protocol lock. */
public final class StreamLinks {
    private final FrameMemory memory;
    private final Layer layer;

    /** What lies between a stream and its frames. */
    public interface Layer {
        Layer NONE = (stream, dialled) -> stream;

        ByteStream cover(ByteStream stream, boolean dialled);
    }

    public StreamLinks(ChunkPool pool, long memoryLimit, Layer layer) {
        this.memory = new FrameMemory(pool, memoryLimit);
        this.layer = layer;
    }

    public Link dial(ByteStream stream, LinkHandler handler) {
        StreamLink link = new StreamLink(layer.cover(stream, true), memory);
        link.start(handler);
        return link;
    }

    public void accept(ByteStream stream, Acceptor acceptor) {
        StreamLink link = new StreamLink(layer.cover(stream, false), memory);
        link.start(acceptor.accept(link));
    }
}
