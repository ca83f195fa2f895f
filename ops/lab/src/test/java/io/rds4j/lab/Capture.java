package io.rds4j.lab;

/** The RDS traffic on the lab's bridge during one test. Reading it ends it. */
final class Capture {
    /** A packet of a reliable-connected SEND: the opcode, which follows the UDP header, is below 5. */
    static final String ROCE_SENDS = "udp dst port 4791 and udp[8] < 5";

    /** All of TCP but the shells in the guests. */
    static final String RDS_OVER_TCP = "tcp and not port 2222";

    private final Lab lab;
    private final Command tcpdump;

    Capture(Lab lab) throws Exception {
        this.lab = lab;
        tcpdump = lab.start(
                        Lab.HOST,
                        // Through standard output, since AppArmor may keep tcpdump from opening the file itself.
                        "exec tcpdump -Z root -i br0 -s 128 -B 32768 --immediate-mode -w - 'udp port 4791 or ("
                                + RDS_OVER_TCP + ")' >capture.pcap")
                .awaitOutput("listening on");
    }

    /** Counts the packets that match a filter, to or from one machine. */
    long count(String filter, String machine) throws Exception {
        tcpdump.stop();
        String script = "tcpdump -Z root --count -r - '%s and host %s' <capture.pcap".formatted(filter, machine);
        return Long.parseLong(
                lab.start(Lab.HOST, script).succeed().replaceFirst("(?s).*?([0-9]+) packets?\\s*$", "$1"));
    }
}
