package io.rds4j.ib.packet;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/** Bytes, addresses and opcodes for tests. */
public final class Samples {
    public static final int[] OPCODES =
            IntStream.range(0, 256).filter(Opcode::isSupported).toArray();

    private Samples() {}

    public static byte[] hex(String text) {
        return HexFormat.of().parseHex(text.replaceAll("\\s", ""));
    }

    public static byte[] ip(String literal) {
        try {
            return InetAddress.getByName(literal).getAddress();
        } catch (UnknownHostException e) {
            throw new AssertionError(e);
        }
    }

    public static byte[] gid(String literal) {
        byte[] address = ip(literal);
        return address.length == 16
                ? address
                : ByteBuffer.allocate(16).putChar(10, '\uffff').put(12, address).array();
    }

    public static byte[] bytes(SplittableRandom random, int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }
}
