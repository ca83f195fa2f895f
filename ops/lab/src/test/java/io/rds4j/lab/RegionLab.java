package io.rds4j.lab;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Jdks;
import io.rds4j.core.testing.Traffic;
import io.rds4j.lab.peer.RegionPartner;
import io.rds4j.lab.peer.VanishingMemory;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Regions with a kernel, and what needs a JVM of its own or too much time for {@code mvn verify}. */
class RegionLab {
    @RegisterExtension
    final Lab lab = new Lab();

    @ParameterizedTest
    @CsvSource({Lab.HOST + ", 192.168.77.7", Lab.BETA + ", 192.168.77.8"})
    void theKernelUsesOurRegionsAndWeUseItsOwn(String machine, String address) throws Exception {

        lab.start(
                        Lab.HOST,
                        "gcc -Wall -Wextra -Werror -O2 -o kernel-rdma "
                                + Lab.quote(Lab.ROOT.resolve("ops/lab/kernel-rdma.c")))
                .succeed();
        lab.addAddress(machine, address + "/24");
        Command partner = lab.java(machine, RegionPartner.class, Lab.adapter(machine) + " " + address)
                .awaitOutput("ready");
        assertThat(lab.start(Lab.KERNEL, "exec ./kernel-rdma " + Lab.KERNEL + " " + address + " 1 4097 70000 1000000")
                        .succeed())
                .isEqualTo("4 sizes exact\n");
        partner.succeed();
        assertThat(lab.start(Lab.KERNEL, "dmesg").succeed()).doesNotContain("WARNING:", "BUG:", "Call Trace");
    }

    @ParameterizedTest
    @CsvSource({"tcp, 17", "tcp, 25", "soft, 17", "soft, 25"})
    void memoryThatVanishesCrashesNothing(String transport, int jdk) throws Exception {
        assertThat(lab.java(Lab.HOST, jdk == 17 ? Lab.JDK : Jdks.jdk25(), "", VanishingMemory.class, transport)
                        .succeed())
                .contains("lived on");
    }

    @Test
    void blocksMovesThreeGibibytesWithASmallHeap() throws Exception {
        try (RandomAccessFile file = new RandomAccessFile(lab.file("original").toFile(), "rw")) {
            // Mostly holes, with bytes of its own across every place where a window or an int ends.
            for (long at = 16 << 20; at <= 3L << 30; at += 16 << 20) {
                file.seek(at - 1000);
                file.write(Traffic.random(2000, at));
            }
        }
        String rds = "JAVA_OPTS=-Xmx128m exec " + Lab.quote(Lab.ROOT.resolve("ops/rds")) + " blocks ";
        String client = " --bind 127.0.0.1@0 --store 127.0.0.1@7001:4000 ";
        lab.start(Lab.HOST, rds + "serve --bind 127.0.0.1@7001:4000 .").awaitOutput("ready");
        lab.start(Lab.HOST, rds + "put" + client + "original stored").succeed();
        assertThat(Files.mismatch(lab.file("original"), lab.file("stored"))).isEqualTo(-1);
        Files.delete(lab.file("stored"));
        assertThat(lab.start(Lab.HOST, rds + "get" + client + "original fetched")
                        .succeed())
                .contains(" 3221226472 original");
        assertThat(Files.mismatch(lab.file("original"), lab.file("fetched"))).isEqualTo(-1);
    }
}
