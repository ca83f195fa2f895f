package io.rds4j.rpc.marshal;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.Samples;
import io.rds4j.ib.packet.TransportHeaders;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** NFS over RDMA between two Linux kernels, from the captures in the tests of rds-ib. Packets count from 1. */
public final class Recording {
    /** From their IP headers on. */
    public static final List<byte[]> PACKETS = read();

    private static final int IP_AND_UDP_BYTES = 28;

    private Recording() {}

    public static int size() {
        return PACKETS.size();
    }

    /** Returns a packet's transport headers, whose indexes count from its IP header. */
    public static TransportHeaders headers(int number) {
        byte[] packet = PACKETS.get(number - 1);
        TransportHeaders headers = new TransportHeaders();
        assertThat(headers.read(ByteBuffer.wrap(packet), IP_AND_UDP_BYTES, packet.length - TransportHeaders.ICRC_BYTES))
                .isNull();
        return headers;
    }

    public static byte[] item(int number) {
        return items(number, number);
    }

    public static byte[] items(int first, int last) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (int number = first; number <= last; number++) {
            TransportHeaders headers = headers(number);
            all.write(PACKETS.get(number - 1), headers.payloadAt, headers.payloadLength);
        }
        return all.toByteArray();
    }

    private static List<byte[]> read() {
        try (InputStream in = Samples.class.getResourceAsStream("/captures/nfs3-rdma.pcap")) {
            ByteBuffer file = ByteBuffer.wrap(in.readAllBytes()).order(ByteOrder.LITTLE_ENDIAN);
            List<byte[]> packets = new ArrayList<>();
            for (int at = 24; at < file.limit(); at += 16 + file.getInt(at + 8)) {
                byte[] packet = new byte[file.getInt(at + 8) - 14];
                file.get(at + 16 + 14, packet);
                packets.add(packet);
            }
            return packets;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
