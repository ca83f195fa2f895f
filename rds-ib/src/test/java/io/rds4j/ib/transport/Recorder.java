package io.rds4j.ib.transport;

import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.ring.Reassembler;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Stands in for the core, and records what it hears. */
final class Recorder implements LinkHandler {
    final List<String> calls = new ArrayList<>();
    final List<ByteBuffer> frames = new ArrayList<>();
    Link link;
    ClusterSecret secret;
    IOException cause;
    Reassembler.Sink duringFrame = (buffer, at) -> {};

    @Override
    public ClusterSecret secret() {
        return secret;
    }

    @Override
    public void onConnected() {
        calls.add("connected");
    }

    @Override
    public void onFrame(ByteBuffer buffer, int at) throws ProtocolViolation {
        calls.add("frame");
        duringFrame.onFrame(buffer, at);
        frames.add(Frames.copy(buffer, at, Header.frameBytes(buffer, at)));
    }

    @Override
    public void onFramesEnd() {
        calls.add("end");
    }

    @Override
    public void onWritable() {
        calls.add("writable");
    }

    @Override
    public void onClosed(IOException failure) {
        calls.add("closed");
        cause = failure;
    }
}
