package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A node as a full peer of Linux RDS: streams both ways through resets, restarts and congestion, on each transport. */
class KernelPeerLab {
    private static final String LOAD = "64,9000,0,70000,4096";
    private static final String KERNEL_LINK_LOCAL = "fe80::5054:ff:fe77:a";

    /** What the kernel says when any peer is cut off (12 is no answer, 5 the sends behind it), or is not there. */
    private static final String PEER_AWAY = String.join(
            "|",
            "rxe0: .* status = 12",
            "RDS/IB: send completion .* had status (5|12) .*",
            "RDS/RDMA: .* rejected, dropping connection");

    @RegisterExtension
    final Lab lab = new Lab();

    private Partner kernel;
    private Partner ours;
    private boolean wasAway;

    @BeforeEach
    void startTheKernel() throws Exception {
        lab.start(Lab.KERNEL, "dmesg --clear").succeed();
        kernel = Partner.kernel(lab, Lab.KERNEL);
    }

    @AfterEach
    void nobodyHasWarned() throws Exception {
        assertThat(lab.start(Lab.KERNEL, "dmesg --notime --level=warn,err,crit,alert,emerg")
                        .succeed()
                        .lines())
                .allMatch(line -> wasAway && line.matches(PEER_AWAY));
        assertThat(ours.process.output()).doesNotContain("WARN", "ERROR");
    }

    @ParameterizedTest
    @CsvSource({
        "tcp, 192.168.77.1, 192.168.77.9",
        "tcp, 192.168.77.1, 192.168.77.202",
        "ib, 192.168.77.1, 192.168.77.203",
        "ib, 192.168.77.12, 192.168.77.204"
    })
    void streamsStayExactThroughResetsCongestionAndRestarts(String transport, String machine, String address)
            throws Exception {
        lab.addAddress(machine, address + "/24");
        ours = Partner.ours(lab, machine);
        meet(transport, address, Lab.KERNEL);
        Streams streams = new Streams(ours, kernel);
        streams.assertPingsAndAllSizes();
        streams.assertCongestion();
        new Streams(kernel, ours).assertCongestion();
        nobodyHasWarned();

        wasAway = transport.equals("ib");
        int port = streams.start(0, LOAD, Streams.ENDLESS);
        for (int round = 0; round < 6; round++) {
            streams.awaitProgress(port, 10);
            long next = ours.ask("disconnects") + 1;
            if (round % 2 == 1 || (transport.equals("ib") && round > 0)) {
                ours.ask("reset");
            } else if (transport.equals("tcp")) {
                lab.start(Lab.KERNEL, "ss -K -t dst " + address + " and '( sport = 16385 or dport = 16385 )'")
                        .succeed();
            } else {
                dropRoceUntil(next);
            }
            ours.awaitAtLeast(next, "disconnects");
        }
        streams.awaitProgress(port, 10);
        streams.finish(port);

        kernel.process.stop();
        lab.restartKernelRds();
        kernel = Partner.kernel(lab, Lab.KERNEL);
        kernel.ask("node", transport, Lab.KERNEL, address);
        new Streams(kernel, ours).assertPingsAndAllSizes();

        // The kernel keeps the dead node's map, so only the new one's first map can let this sender go on.
        int unread = new Streams(kernel, ours).congest();
        long stoppedAt = kernel.ask("sent", unread);
        assertThat(ours.process.output()).doesNotContain("WARN", "ERROR");
        ours.process.kill();
        ours = Partner.ours(lab, machine);
        ours.ask("node", transport, address, Lab.KERNEL);
        ours.ask("ping", new Streams(ours, kernel).open(0));
        kernel.awaitAtLeast(stoppedAt + 1, "sent", unread);
        kernel.ask("halt", unread);
        new Streams(ours, kernel).assertPingsAndAllSizes();
        assertThat(ours.ask("tcp-peers")).isEqualTo(transport.equals("tcp") ? 1 : 0);
    }

    /** The kernel that stays has learned that the address has eight paths, and opens them all. */
    @Test
    void aNodeTakesOverAKernelsAddress() throws Exception {
        String address = "192.168.77.207";
        lab.addAddress(Lab.ALPHA, address + "/24");
        lab.start(Lab.ALPHA, "modprobe rds_tcp").succeed();
        ours = Partner.kernel(lab, Lab.ALPHA);
        meet("tcp", address, Lab.KERNEL);
        kernel.ask("ping", new Streams(kernel, ours).open(0));
        lab.start(
                        Lab.KERNEL,
                        "until [ $(ss -Ht state established dst " + address + " | wc -l) = 8 ]; do sleep 0.1; done")
                .succeed();
        ours.process.stop();
        lab.start(Lab.ALPHA, "rmmod rds_tcp rds && ip addr del " + address + "/24 dev eth0")
                .succeed();

        lab.addAddress(Lab.HOST, address + "/24");
        lab.start(Lab.KERNEL, "ip neigh flush to " + address).succeed();
        ours = Partner.ours(lab, Lab.HOST);
        ours.ask("node", "tcp", address, Lab.KERNEL);

        new Streams(ours, kernel).assertPingsAndAllSizes();
        for (int socket = 0; socket < 8; socket++) {
            new Streams(kernel, ours).assertExact(0, "100", 10);
        }
    }

    /** Both ends start at once, so most of these connections begin as simultaneous connects. */
    @ParameterizedTest
    @CsvSource({"192.168.77.1, 192.168.77.205", "192.168.77.12, 192.168.77.206"})
    void eachTypeOfServiceHasItsOwnConnection(String machine, String address) throws Exception {
        lab.addAddress(machine, address + "/24");
        ours = Partner.ours(lab, machine);
        meet("ib", address, Lab.KERNEL);

        new Streams(ours, kernel).assertExact(0, "5000", 20);
        new Streams(ours, kernel).assertExact(4, "5000", 20);
        new Streams(kernel, ours).assertExact(32, "5000", 20);
        new Streams(kernel, ours).assertExact(255, "5000", 20);
        nobodyHasWarned();

        wasAway = true;
        assertThat(ours.ask("reset")).isEqualTo(4);
        for (int typeOfService : new int[] {0, 4, 32, 255}) {
            new Streams(kernel, ours).assertExact(typeOfService, "5000", 20);
        }
    }

    @Test
    void ipv6WorksOverTcpInBothAddressOrdersLinkLocalToo() throws Exception {
        ours = Partner.ours(lab, Lab.HOST);
        for (String address : List.of("fd77::2", "fd77::200")) {
            lab.addAddress(Lab.HOST, address + "/64 nodad");
            meet("tcp", address, "fd77::10");
            new Streams(kernel, ours).assertPingsAndAllSizes();
        }
        for (String address : List.of("fe80::2", "fe80::ffff:0:0:2")) {
            lab.addAddress(Lab.HOST, address + "/64 nodad");
            ours.ask("node", "tcp", address + "%br0", KERNEL_LINK_LOCAL + "%br0");
            kernel.ask("node", "tcp", KERNEL_LINK_LOCAL + "%eth0", address + "%eth0");
            new Streams(kernel, ours).assertPingsAndAllSizes();
        }
    }

    @Test
    void ipv6WorksOverDisniLinkLocalToo() throws Exception {
        ours = Partner.ours(lab, Lab.BETA);
        meet("ib", "fd77::12", "fd77::10");
        new Streams(kernel, ours).assertPingsAndAllSizes();

        nobodyHasWarned();
        wasAway = true;
        meet("ib", "fe80::5054:ff:fe77:c%eth0", KERNEL_LINK_LOCAL + "%eth0");
        new Streams(ours, kernel).assertPingsAndAllSizes();
    }

    /** The two machines have different names for the link, so neither can use the scope that the other advertises. */
    @Test
    void twoOfOurNodesMeetAtLinkLocalAddresses() throws Exception {
        ours = Partner.ours(lab, Lab.HOST);
        Partner other = Partner.ours(lab, Lab.ALPHA);
        ours.ask("node", "tcp", "fe80::5054:ff:fe77:1%br0", "fe80::5054:ff:fe77:b%br0");
        other.ask("node", "tcp", "fe80::5054:ff:fe77:b%eth0", "fe80::5054:ff:fe77:1%eth0");

        new Streams(ours, other).assertPingsAndAllSizes();
    }

    private void meet(String transport, String address, String kernelAddress) throws IOException {
        ours.ask("node", transport, address, kernelAddress);
        kernel.ask("node", transport, kernelAddress, address);
    }

    private void dropRoceUntil(long disconnects) throws Exception {
        String rule = "ip saddr " + Lab.KERNEL + " udp dport 4791 drop";
        lab.start(
                        Lab.HOST,
                        "nft 'table bridge cut { chain in { type filter hook prerouting priority 0; " + rule
                                + "; }; }'")
                .succeed();
        try {
            ours.awaitAtLeast(disconnects, "disconnects");
        } finally {
            lab.start(Lab.HOST, "nft delete table bridge cut").succeed();
        }
    }
}
