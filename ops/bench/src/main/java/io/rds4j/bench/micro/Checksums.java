package io.rds4j.bench.micro;

import io.rds4j.core.wire.Header;
import io.rds4j.ib.packet.RoceV2Icrc;
import java.nio.ByteBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;

/** The checksum of an RDS header, and the soft adapter's CRC. */
@State(Scope.Thread)
public class Checksums {
    private static final byte[] ADDRESS = {127, 0, 0, 1};
    private static final int FULL_PACKET_BYTES = 4112;

    private final ByteBuffer buffer = ByteBuffer.allocateDirect(FULL_PACKET_BYTES);
    private final RoceV2Icrc icrc = new RoceV2Icrc();
    private long sequence;

    @Benchmark
    public int header() {
        Header.setSequence(buffer, 0, ++sequence);
        Header.seal(buffer, 0);
        return Header.checksum(buffer, 0);
    }

    @Benchmark
    public int icrcOfAFullPacket() {
        icrc.seal(buffer, FULL_PACKET_BYTES, ADDRESS, 1, ADDRESS, 2);
        return buffer.getInt(FULL_PACKET_BYTES - Integer.BYTES);
    }
}
