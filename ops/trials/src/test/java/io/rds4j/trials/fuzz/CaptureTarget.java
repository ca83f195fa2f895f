package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.decode.CaptureDecoder;
import io.rds4j.decode.file.CaptureException;
import io.rds4j.decode.packet.IbPacket;
import io.rds4j.decode.packet.PacketFraming;
import io.rds4j.decode.rpc.RpcOverVerbs;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** A capture, with all that {@code rds decode} knows. Each line is printable. */
final class CaptureTarget implements FuzzTarget {
    private static final int FILE_HEADER_BYTES = 24;
    private static final int RECORD_HEADER_BYTES = 16;
    private static final int ETHERNET_BYTES = 14;

    @Override
    public void feed(byte[] input) throws IOException {
        CaptureDecoder decoder = new CaptureDecoder(
                line -> assertThat(line.chars().noneMatch(Character::isISOControl))
                        .as(line)
                        .isTrue(),
                new RpcOverVerbs());
        try {
            decoder.decode(new ByteArrayInputStream(input.length % 4 == 0 ? input : sealed(input)));
        } catch (CaptureException refused) {
            assertThat(refused.getMessage()).isNotEmpty();
        }
    }

    /** Mends the CRCs of RoCE in a plain capture, so that damage reaches the protocols above. */
    private static byte[] sealed(byte[] input) {
        ByteBuffer bytes = ByteBuffer.wrap(input.clone());
        IbPacket packet = new IbPacket();
        for (int at = FILE_HEADER_BYTES + RECORD_HEADER_BYTES; at < input.length; ) {
            int length = Integer.reverseBytes(bytes.getInt(at - 8));
            if (length < ETHERNET_BYTES || length > input.length - at) {
                break;
            }
            if (packet.readRoute(PacketFraming.ROCE_V2_IPV4, bytes, at + ETHERNET_BYTES, at + length) == null) {
                packet.seal(bytes);
            }
            at += length + RECORD_HEADER_BYTES;
        }
        return bytes.array();
    }

    @Override
    public List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (String name : List.of("ib-ping", "ib-stress-rdma", "nfs3-rdma", "tcp-echo", "tcp-stress")) {
            try (InputStream in = getClass().getResourceAsStream("/captures/" + name + ".pcap")) {
                byte[] start = in.readNBytes(FuzzCommand.MAX_INPUT_BYTES - 1);
                seeds.add(start);
                seeds.add(Arrays.copyOf(start, 2_001));
            }
        }
        // A pcapng section, an Ethernet interface with a time resolution, and one ARP packet.
        seeds.add(HexFormat.of()
                .parseHex("0a0d0d0a0000001c1a2b3c4d00010000ffffffffffffffff0000001c"
                        + "000000010000002000010000000000000009000109000000" + "0000000000000020"
                        + "00000006000000300000000000000000000000010000001000000010"
                        + "0000000000000000000000000806000000000030"));
        return seeds;
    }
}
