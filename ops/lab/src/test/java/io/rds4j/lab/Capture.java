package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** The RDS and RoCE traffic on the lab's network during one test. Reading it ends it. */
final class Capture {
    /** A packet of a reliable-connected SEND: the opcode, which follows the UDP header, is below 5. */
    static final String ROCE_SENDS = "udp dst port 4791 and udp[8] < 5";

    /** All of TCP but the shells in the guests. */
    static final String RDS_OVER_TCP = "tcp and not port 2222";

    /** A connection manager's message, up to its attribute. */
    private static final String CM = "udp dst port 4791 and udp[8] = 0x64 and udp[44:2] = ";

    private static final String REQUESTS = CM + "0x10";

    /** The ack timeout's code in a request: the top five bits of byte 95, after the MAD's 24 of header. */
    static final String ACK_TIMEOUT = REQUESTS + " and (udp[28 + 24 + 95] >> 3)";

    private static final String REPLIES = CM + "0x13";

    private static final int HEADER_BYTES = 128;
    private static final int PACKET_BYTES = 4300;

    private final Lab lab;
    private final Command tcpdump;

    /** Captures the headers of what crosses the bridge. */
    Capture(Lab lab) throws Exception {
        this(lab, "br0", HEADER_BYTES, "");
    }

    private Capture(Lab lab, String device, int bytes, String narrowing) throws Exception {
        this.lab = lab;
        tcpdump = lab.start(
                        Lab.HOST,
                        // Through standard output, since AppArmor may keep tcpdump from opening the file itself.
                        "exec tcpdump -Z root -i %s -s %d -B 65536 --immediate-mode -w - '(udp port 4791 or (%s)) %s' >capture.pcap"
                                .formatted(device, bytes, RDS_OVER_TCP, narrowing))
                .awaitOutput("listening on");
    }

    /** Captures the whole packets between two addresses. */
    static Capture between(Lab lab, String one, String other) throws Exception {
        String device = Lab.isHost(one) && Lab.isHost(other) ? "lo" : "br0";
        return new Capture(lab, device, PACKET_BYTES, "and host " + one + " and host " + other);
    }

    /** Counts the packets that match a filter, to or from one machine. */
    long count(String filter, String machine) throws Exception {
        tcpdump.stop();
        String script = "tcpdump -Z root --count -r - '%s and host %s' <capture.pcap".formatted(filter, machine);
        return Long.parseLong(
                lab.start(Lab.HOST, script).succeed().replaceFirst("(?s).*?([0-9]+) packets?\\s*$", "$1"));
    }

    /** Returns what {@code rds decode} prints. */
    List<String> decode() throws Exception {
        tcpdump.stop();
        lab.rds(Lab.HOST, "decode capture.pcap >decoded").succeed();
        return Files.readAllLines(lab.file("decoded"));
    }

    /** Checks who made the connection, and that so many bytes went each way over RoCE and none over TCP. */
    void assertRoce(String dialler, String listener, long bytes) throws Exception {
        assertThat(count(REQUESTS + " and src " + dialler, listener))
                .as("requests from the dialler")
                .isPositive();
        assertThat(count(REPLIES + " and src " + listener, dialler))
                .as("replies from the listener")
                .isPositive();
        assertThat(count(REPLIES + " and src " + dialler, listener))
                .as("replies from the dialler")
                .isZero();
        assertThat(count(ROCE_SENDS + " and src " + dialler, listener)).isGreaterThan(bytes / Lab.ROCE_MTU);
        assertThat(count(ROCE_SENDS + " and src " + listener, dialler)).isGreaterThan(bytes / Lab.ROCE_MTU);
        assertThat(count(RDS_OVER_TCP, dialler)).isZero();
    }

    /**
     * Checks that tshark finds only sound InfiniBand packets, and that {@code rds decode} reads them too.
     *
     * @return what tshark says that one address sent, as "opcode N", "cm 0xNNNN" and "syndrome N" (its top bits)
     */
    Set<String> assertReadable(String source) throws Exception {
        tcpdump.stop();
        String tshark = "tshark -n -r - <capture.pcap 2>>tshark.log ";
        String faults = "-Y '(_ws.malformed || _ws.expert.severity >= error || !infiniband)";
        assertThat(lab.start(Lab.HOST, tshark + "--disable-protocol rpcordma " + faults + "'")
                        .succeed())
                .as("faulty packets")
                .isEmpty();
        // An empty datagram alone in a SEND is a bare header, which tshark can take for a cut RPC over RDMA.
        assertThat(lab.start(Lab.HOST, tshark + faults + " && !(udp.length == 72)'")
                        .succeed())
                .as("packets that tshark's defaults call faulty")
                .isEmpty();
        assertThat(decode()).anyMatch(line -> line.contains(source));

        String fields =
                "-T fields -e infiniband.bth.opcode -e infiniband.mad.attributeid -e infiniband.aeth.syndrome.opcode";
        List<String> labels = List.of("opcode ", "cm ", "syndrome ");
        Set<String> seen = new TreeSet<>();
        for (String line : lab.start(Lab.HOST, tshark + fields + " -Y ip.src==" + source)
                .succeed()
                .lines()
                .toList()) {
            String[] values = line.split("\t", -1);
            for (int i = 0; i < values.length; i++) {
                if (!values[i].isEmpty()) {
                    seen.add(labels.get(i) + values[i]);
                }
            }
        }
        return seen;
    }
}
