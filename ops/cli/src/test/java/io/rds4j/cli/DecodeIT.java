package io.rds4j.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Await;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DecodeIT extends Commands {
    private static final int FILE_HEADER_BYTES = 24;

    private byte[] capture;

    @BeforeEach
    void readCapture() throws IOException {
        capture = Files.readAllBytes(Path.of("../../rds-ib/src/test/resources/captures/ib-ping.pcap"));
    }

    @Test
    void printsOneLinePerPacket() throws Exception {
        Run run = decode(capture).exits(0);

        assertThat(run.out().lines()).hasSize(43).first().asString().contains("CM REQ", "RDS version=3.1");
        assertThat(run.err()).isEmpty();
    }

    @Test
    void showsRpcOverRdmaHeaders() throws Exception {
        Run run = decode(Files.readAllBytes(Path.of("../../rds-ib/src/test/resources/captures/nfs3-rdma.pcap")));

        assertThat(run.exits(0).out()).contains("| RPC-over-RDMA MSG xid=0x31b6ab28 credits=128 read[112]=0x832:");
        assertThat(run.err()).isEmpty();
    }

    @Test
    void aWrongCrcFailsAfterAllIsPrinted() throws Exception {
        capture[200] ^= 1;

        Run run = decode(capture);

        assertThat(run.failure(1)).isEqualTo("rds decode: 1 of 43 packets corrupt: 1 bad ICRC");
        assertThat(run.out().lines()).hasSize(43).first().asString().endsWith("[bad ICRC]");
    }

    @Test
    void aCutOffCaptureDecodesUpToTheCutAndSaysSo() throws Exception {
        Run run = decode(Arrays.copyOf(capture, capture.length - 5)).exits(0);

        assertThat(run.out().lines()).hasSize(42);
        assertThat(run.err()).isEqualTo("rds decode: in.pcap is cut off after 42 packets\n");
    }

    @Test
    void aDamagedLengthDoesNotPassForACut() throws Exception {
        capture[FILE_HEADER_BYTES + 10] ^= 1;

        assertThat(decode(capture).failure(1)).contains("damaged", "a record claims 65858 bytes of a packet of 322");
    }

    @Test
    void whatCannotBeReadGivesOneLine() throws Exception {
        assertThat(rds("decode").failure(2)).contains("FILE");
        assertThat(rds("decode none.pcap").failure(1)).contains("cannot open none.pcap");
        assertThat(rds("decode -", "hello").failure(1)).endsWith("standard input: not a pcap or pcapng capture");
        capture[20] = 105;
        assertThat(decode(capture).failure(1)).contains("unsupported link type");
    }

    @Test
    void aLiveCaptureShowsAsItComesAndEndsOnASignal() throws Exception {
        Run run = rds("decode -");
        OutputStream in = run.process().getOutputStream();
        in.write(capture);
        in.flush();

        Await.until("all is printed", () -> run.out().lines().count() == 43);
        run.terminate();

        assertThat(run.exits(0).err()).isEqualTo("rds decode: stopped after 43 packets\n");
    }

    @Test
    void aSignalBeforeTheEndOfAFileIsAFailure() throws Exception {
        Run run = decodeLongFile(2_000);
        assertThat(run.process().getInputStream().read()).isPositive();

        run.terminate();

        assertThat(run.process().getInputStream().readAllBytes()).endsWith('\n');
        assertThat(run.exits(1).err()).containsPattern("stopped after [0-9,]+ packets, before the end of in.pcap");
    }

    @Test
    void aClosedPipeEndsQuietly() throws Exception {
        Run run = decodeLongFile(50);

        run.process().getInputStream().close();

        assertThat(run.exits(0).err()).isEmpty();
    }

    private Run decodeLongFile(int copies) throws IOException {
        Path file = Files.write(folder.resolve("in.pcap"), capture);
        byte[] packets = Arrays.copyOfRange(capture, FILE_HEADER_BYTES, capture.length);
        for (int i = 0; i < copies; i++) Files.write(file, packets, StandardOpenOption.APPEND);
        return rdsWithOutputOnPipe("decode in.pcap");
    }

    private Run decode(byte[] bytes) throws IOException {
        Files.write(folder.resolve("in.pcap"), bytes);
        return rds("decode in.pcap");
    }
}
