package io.rds4j.decode;

import io.rds4j.decode.file.CaptureReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Reads, writes and decodes captures for tests. */
final class Captures {
    static final int ETHERNET = 1;
    static final int RAW_IP = 101;
    static final int ERF = 197;

    private Captures() {}

    record Decoded(List<String> lines, Summary summary) {
        /** What follows the first bar of each line that has one, a frame at a time. */
        List<String> parts() {
            return lines.stream()
                    .flatMap(line -> Arrays.stream(line.split(" \\| ", -1)).skip(1))
                    .toList();
        }

        long count(String text) {
            return parts().stream().filter(part -> part.contains(text)).count();
        }

        /** The lines without their numbers and times. */
        List<String> texts() {
            return lines.stream().map(line -> line.split(" ", 3)[2]).toList();
        }
    }

    static byte[] file(String name) {
        try (InputStream in = Captures.class.getResourceAsStream("/captures/" + name + ".pcap")) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The packets of a recorded file, from their IP headers on. */
    static List<byte[]> ipPackets(String name) throws IOException {
        List<byte[]> packets = new ArrayList<>();
        CaptureReader reader = CaptureReader.open(new ByteArrayInputStream(file(name)));
        for (var packet = reader.next(); packet != null; packet = reader.next()) {
            packets.add(packet.bytes().copy(14, packet.bytes().length() - 14));
        }
        return packets;
    }

    static Decoded decode(byte[] capture) throws IOException {
        List<String> lines = new ArrayList<>();
        CaptureDecoder decoder = new CaptureDecoder(lines::add);
        decoder.decode(new ByteArrayInputStream(capture));
        return new Decoded(lines, decoder.summary());
    }

    static Decoded decode(List<byte[]> ipPackets) throws IOException {
        return decode(pcap(RAW_IP, ipPackets));
    }

    static byte[] pcap(int linkType, List<byte[]> packets) {
        return pcap(ByteOrder.LITTLE_ENDIAN, 0xA1B2C3D4, linkType, Integer.MAX_VALUE, packets);
    }

    /** Packets are 1,000 ticks apart. */
    static byte[] pcap(ByteOrder order, int magic, int linkType, int snapLength, List<byte[]> packets) {
        int size = 24
                + packets.stream()
                        .mapToInt(packet -> 16 + Math.min(packet.length, snapLength))
                        .sum();
        ByteBuffer out = ByteBuffer.allocate(size).order(order);
        out.putInt(magic)
                .putChar((char) 2)
                .putChar((char) 4)
                .putLong(0)
                .putInt(snapLength)
                .putInt(linkType);
        int ticks = 0;
        for (byte[] packet : packets) {
            int kept = Math.min(packet.length, snapLength);
            out.putInt(0x9000_0000)
                    .putInt(ticks)
                    .putInt(kept)
                    .putInt(packet.length)
                    .put(packet, 0, kept);
            ticks += 1_000;
        }
        return out.array();
    }

    static byte[] snapped(int linkType, int snapLength, List<byte[]> packets) {
        return pcap(ByteOrder.LITTLE_ENDIAN, 0xA1B2C3D4, linkType, snapLength, packets);
    }

    static byte[] join(byte[]... parts) {
        ByteBuffer out = ByteBuffer.allocate(
                Arrays.stream(parts).mapToInt(part -> part.length).sum());
        for (byte[] part : parts) out.put(part);
        return out.array();
    }

    static byte[] flipped(byte[] bytes, int at) {
        byte[] copy = bytes.clone();
        copy[at] ^= 0x10;
        return copy;
    }
}
