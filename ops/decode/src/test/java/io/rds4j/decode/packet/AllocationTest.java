package io.rds4j.decode.packet;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.rds4j.ib.packet.Opcode;
import io.rds4j.ib.packet.RoceV2Icrc;
import io.rds4j.ib.packet.Samples;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The runs are short, so that the compiler's escape analysis has little chance to hide an object. */
class AllocationTest {
    private static final int PACKETS = 2_000;
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    private int turn;

    @ParameterizedTest
    @EnumSource
    void wholePacketsOfEveryOpcode(PacketFraming framing) {
        IbPacket out = Packets.random(new SplittableRandom(3), framing, Opcode.SEND_ONLY);
        IbPacket in = new IbPacket();
        ByteBuffer[] buffers = {ByteBuffer.allocate(512), ByteBuffer.allocateDirect(512)};

        assertNoAllocation(() -> {
            ByteBuffer buffer = buffers[++turn / 64 % 2];
            out.transport.opcode = Samples.OPCODES[turn % Samples.OPCODES.length];
            out.transport.payloadLength = turn % 256;
            out.hasGlobalRoute = turn % 3 == 0;
            out.write(buffer, 0);
            int end = out.seal(buffer);
            return in.read(framing, buffer, 0, end) == null && in.read(framing, buffer, 0, end - 1) != null;
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"192.0.2.1", "2001:db8::1"})
    void theIcrcOfASocket(String literal) {
        byte[] address = Samples.ip(literal);
        RoceV2Icrc icrc = new RoceV2Icrc();
        ByteBuffer buffer = ByteBuffer.allocateDirect(256);

        assertNoAllocation(() -> {
            icrc.seal(buffer, 256, address, 1, address, 2);
            return icrc.check(buffer, 256, address, 1, address, 2) && !icrc.check(buffer, 256, address, 1, address, 3);
        });
    }

    private static void assertNoAllocation(BooleanSupplier step) {
        repeat(step, 128); // Loads the classes.
        long before = THREADS.getCurrentThreadAllocatedBytes();
        boolean allRight = repeat(step, PACKETS);
        long allocated = THREADS.getCurrentThreadAllocatedBytes() - before;

        assertThat(allRight).isTrue();
        // The smallest object has 16 bytes. The JVM itself may allocate a few times, as it compiles.
        assertThat(allocated).as("bytes for %d packets", PACKETS).isLessThan(PACKETS);
    }

    private static boolean repeat(BooleanSupplier step, int times) {
        boolean allRight = true;
        for (int i = 0; i < times; i++) allRight &= step.getAsBoolean();
        return allRight;
    }
}
