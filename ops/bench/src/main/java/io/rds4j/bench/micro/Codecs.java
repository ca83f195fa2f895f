package io.rds4j.bench.micro;

import io.rds4j.core.wire.Bundle;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.PacketFraming;
import io.rds4j.ib.packet.Opcode;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** Writing and reading what goes on the wire. */
@State(Scope.Thread)
public class Codecs {
    private static final int SMALL = 64;

    private final ByteBuffer buffer = ByteBuffer.allocateDirect(8192);
    private final IbPacket out = new IbPacket();
    private final IbPacket in = new IbPacket();
    private long sequence;

    @Benchmark
    public long header() throws ProtocolViolation {
        Header.write(buffer, 0, ++sequence, SMALL, 1, 2, 0);
        Header.check(buffer, 0);
        return Header.sequence(buffer, 0) + Header.frameBytes(buffer, 0) + Header.ports(buffer, 0);
    }

    @Benchmark
    public int bundleOf60() throws ProtocolViolation {
        Header.write(buffer, 0, ++sequence, SMALL, 1, 2, 0);
        int end = Header.BYTES + SMALL;
        for (int count = 2; count <= 60; count++) {
            buffer.putChar(end, (char) SMALL);
            end += Bundle.PREFIX_BYTES + SMALL;
            Bundle.update(buffer, 0, end, ++sequence, count, SMALL);
        }
        return Bundle.check(buffer, 0);
    }

    /** Both ICRCs are part of it. */
    @Benchmark
    public int rocePacket() {
        out.framing = PacketFraming.ROCE_V1;
        out.transport.opcode = Opcode.SEND_ONLY;
        out.transport.payloadLength = SMALL;
        out.write(buffer, 0);
        if (in.read(out.framing, buffer, 0, out.seal(buffer)) != null) {
            throw new IllegalStateException("the packet was dropped");
        }
        return in.length();
    }
}
