package io.rds4j.lab;

import static io.rds4j.lab.Lab.ALPHA;
import static io.rds4j.lab.Lab.BETA;
import static io.rds4j.lab.Lab.HOST;
import static io.rds4j.lab.Lab.KERNEL;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.lab.peer.ReadOnlyNfs;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** RPC over RDMA against Linux: {@code rds nfs} with the kernel's server, and the kernel's client with a server of ours. */
class NfsLab {
    private static final List<Integer> SIZES = List.of(0, 1, 4097, 20_000_001);
    private static final String NFSD = Lab.quote(Lab.ROOT.resolve("ops/lab/kernel-nfsd"));

    @RegisterExtension
    final Lab lab = new Lab();

    @Test
    void filesGoToAndFromTheKernelsServerOnSoft() throws Exception {
        copy(List.of(HOST, "192.168.77.2", "192.168.77.4", "192.168.77.5"));
    }

    @Test
    void filesGoToAndFromTheKernelsServerOnDisni() throws Exception {
        copy(List.of(ALPHA, KERNEL, KERNEL, ALPHA));
    }

    @Test
    void aListingComesByReplyChunk() throws Exception {
        startKernelServer("mkdir -p /export/a/b && cd /export/a/b && touch $(seq -f file-%g 2000) $'\\e[2J\\xff'");
        List<String> names = new ArrayList<>(List.of("?[2J\ufffd"));
        IntStream.rangeClosed(1, 2000).forEach(i -> names.add("file-" + i));
        Capture capture = Capture.between(lab, HOST, BETA);

        nfs(HOST, "list", "a/b >names").succeed();

        assertThat(Files.readAllLines(lab.file("names"))).containsExactlyInAnyOrderElementsOf(names);
        List<String> lines = capture.decode();
        List<String> calls =
                lines.stream().filter(line -> line.endsWith("procedure=16")).toList();
        assertThat(calls).hasSizeGreaterThan(1);
        for (String call : calls) {
            String xid = call.replaceFirst(".* (xid=\\w+) .*", "$1");
            assertThat(lines).anyMatch(line -> line.matches(".* NOMSG " + xid + " .* reply=\\S+\\+[1-9][0-9]*"));
        }
    }

    @Test
    void theKernelsClientMountsOurServerAndReads() throws Exception {
        mountAndRead(HOST);
    }

    @Test
    void theKernelsClientMountsOurServerOnDisni() throws Exception {
        mountAndRead(BETA);
    }

    private void mountAndRead(String server) throws Exception {
        for (int size : List.of(0, 1, 4097, 3_000_001)) write("in" + size, size);
        lab.java(server, ReadOnlyNfs.class, server + " " + Lab.adapter(server) + " in*")
                .awaitOutput("ready");
        String options =
                "ro,vers=3,proto=rdma,port=20049,mountproto=tcp,mountport=20049,nolock,soft,nordirplus,addr=" + server;

        // With no helper program, the kernel calls MOUNT itself.
        lab.start(ALPHA, """
                        set -e; modprobe -a nfsv3 rpcrdma; mkdir -p /mnt/nfs
                        mount -i -t nfs -o %s %s:/export /mnt/nfs; trap 'umount /mnt/nfs' EXIT
                        for name in in*; do cat /mnt/nfs/$name >out${name#in}; done
                        ls /mnt/nfs >names; grep /mnt/nfs /proc/mounts >mounted""".formatted(options, server)).succeed();

        assertThat(lab.file("mounted")).content().contains("proto=rdma");
        for (int size : List.of(0, 1, 4097, 3_000_001)) assertSame("in" + size, "out" + size);
        assertThat(Files.readAllLines(lab.file("names")))
                .hasSize(4 + ReadOnlyNfs.EMPTY_FILES)
                .contains("in4097", "empty-0");
    }

    /** Takes a client for each size. They run together, since a JVM takes a guest many seconds to start. */
    private void copy(List<String> clients) throws Exception {
        startKernelServer("seq 9999 >/export/1");
        for (int size : SIZES) write("in" + size, size);

        together(clients, "put", "%1$d <in%1$d");
        lab.start(BETA, "for name in in*; do cmp $name /export/${name#in} || exit; done")
                .succeed();

        together(clients, "get", "%1$d >out%1$d");
        for (int size : SIZES) assertSame("in" + size, "out" + size);
    }

    private void together(List<String> clients, String verb, String format) throws Exception {
        List<Command> commands = new ArrayList<>();
        for (int i = 0; i < SIZES.size(); i++) commands.add(nfs(clients.get(i), verb, format.formatted(SIZES.get(i))));
        for (Command command : commands) assertThat(command.succeed()).isEmpty();
    }

    private void startKernelServer(String fill) throws Exception {
        lab.own(() -> lab.start(BETA, NFSD + " stop").succeed());
        lab.start(BETA, "%s start %s && %s".formatted(NFSD, Lab.quote(Lab.STATE.resolve("nfs")), fill))
                .succeed();
    }

    private Command nfs(String machine, String verb, String rest) throws Exception {
        String bind = Lab.isHost(machine) ? "--bind " + machine : "";
        return lab.rds(
                machine,
                Lab.jdkFor(machine),
                "nfs %s --adapter %s %s %s:/export %s".formatted(verb, Lab.adapter(machine), bind, BETA, rest));
    }

    private void write(String name, int size) throws Exception {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        Files.write(lab.file(name), bytes);
    }

    private void assertSame(String expected, String actual) throws Exception {
        assertThat(Files.mismatch(lab.file(expected), lab.file(actual)))
                .as("where %s differs", actual)
                .isEqualTo(-1);
    }
}
