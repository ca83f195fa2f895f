package io.rds4j.rpc.marshal;

import static io.rds4j.ib.packet.Samples.hex;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.ib.packet.Samples;
import io.rds4j.rpc.Credential;
import io.rds4j.rpc.chunk.RpcPrivateData;
import io.rds4j.rpc.chunk.Segment;
import io.rds4j.rpc.chunk.TransportHeader;
import io.rds4j.rpc.chunk.TransportHeader.Kind;
import io.rds4j.rpc.message.CallHeader;
import io.rds4j.rpc.message.ReplyHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Worked examples of the protocol. Each is encoded by one side and decoded by the other. */
class ExamplesTest {
    private static final Credential NONE = Credential.NONE;
    private static final Credential ROOT = new Credential.Sys("", 0, 0, List.of());
    private static final ByteBuffer FILE = ByteBuffer.wrap(hex("01020304 05060708"));

    @Test
    void aNullCallAndItsReply() throws IOException {
        CallFixture fixture = CallFixture.ofRpc(1);
        byte[] call = hex("""
                00000001 00000001 00000020 00000000 00000000 00000000 00000000
                00000001 00000000 00000002 000186a3 00000003 00000000 00000000 00000000 00000000 00000000""");
        byte[] reply = hex("""
                00000001 00000001 00000040 00000000 00000000 00000000 00000000
                00000001 00000001 00000000 00000000 00000000 00000000""");

        assertThat(fixture.call(Nfs.CALL, call(1, 0, NONE), Nfs.REPLY)).isEqualTo(call);
        assertThat(fixture.arguments(call, Nfs.CALL)).isEqualTo(call(1, 0, NONE));
        assertThat(fixture.reply(Nfs.REPLY, success(1))).isEqualTo(reply);
        assertThat(fixture.results(reply, Nfs.REPLY)).isEqualTo(success(1));
    }

    @Test
    void aWriteByReadChunk() throws IOException {
        CallFixture fixture = CallFixture.ofRpc(3);
        fixture.memory.script.add(new Segment(0x5678, 4097, 0x20000));
        ByteBuffer data = ByteBuffer.wrap(Samples.bytes(new SplittableRandom(1), 4097));
        Nfs.Write write = new Nfs.Write(call(3, 7, ROOT), FILE, 0, 4097, 2, data);
        byte[] call = hex("""
                00000003 00000001 00000020 00000000 00000001 0000005c 00005678 00001001 00000000 00020000
                00000000 00000000 00000000
                00000003 00000000 00000002 000186a3 00000003 00000007 00000001 00000014 00000000 00000000
                00000000 00000000 00000000 00000000 00000000 00000008 01020304 05060708 00000000 00000000
                00001001 00000002 00001001""");

        assertThat(fixture.call(Nfs.WRITE, write, Nfs.REPLY)).isEqualTo(call);
        assertThat(fixture.arguments(call, Nfs.WRITE)).isEqualTo(write);
    }

    @Test
    void aReadByWriteChunkAndItsReply() throws IOException {
        CallFixture fixture = CallFixture.ofRpc(2);
        fixture.memory.script.add(new Segment(0x1234, 8192, 0x10000));
        ByteBuffer target = ByteBuffer.allocateDirect(8192);
        fixture.client.offerResult(target);
        Nfs.Read read = new Nfs.Read(call(2, 6, ROOT), FILE, 0, 8192);
        Nfs.Data data = new Nfs.Data(success(2), 0, Optional.empty(), 5, true, ByteBuffer.wrap(hex("0102030405")));
        byte[] call = hex("""
                00000002 00000001 00000020 00000000 00000000 00000001 00000001 00001234 00002000 00000000
                00010000 00000000 00000000
                00000002 00000000 00000002 000186a3 00000003 00000006 00000001 00000014 00000000 00000000
                00000000 00000000 00000000 00000000 00000000 00000008 01020304 05060708 00000000 00000000
                00002000""");
        byte[] reply = hex("""
                00000002 00000001 00000040 00000000 00000000 00000001 00000001 00001234 00000005 00000000
                00010000 00000000 00000000
                00000002 00000001 00000000 00000000 00000000 00000000 00000000 00000000 00000005 00000001
                00000005""");

        assertThat(fixture.call(Nfs.READ, read, Nfs.DATA)).isEqualTo(call);
        assertThat(fixture.arguments(call, Nfs.READ)).isEqualTo(read);
        assertThat(fixture.reply(Nfs.DATA, data)).isEqualTo(reply);
        assertThat(fixture.results(reply, Nfs.DATA)).isEqualTo(data);
        assertThat(target.slice(0, 5)).isEqualTo(data.data());
        assertThat(fixture.memory.allocated).as("bytes staged").isZero();
    }

    @Test
    void errors() throws IOException {
        TransportHeader badChunk = TransportHeader.error(4, 1, 64, Kind.ERR_CHUNK);
        TransportHeader badVersion = TransportHeader.error(4, 1, 64, Kind.ERR_VERS);

        assertThat(CallFixture.message(badChunk, new byte[0]))
                .isEqualTo(hex("00000004 00000001 00000040 00000004 00000002"));
        assertThat(CallFixture.header(hex("00000004 00000001 00000040 00000004 00000002")))
                .isEqualTo(badChunk);
        assertThat(CallFixture.header(hex("00000004 00000001 00000040 00000004 00000001 00000001 00000001")))
                .isEqualTo(badVersion);
    }

    @Test
    void privateData() {
        RpcPrivateData linux = new RpcPrivateData(false, 4096, 4096);
        RpcPrivateData lopsided = new RpcPrivateData(true, 256 << 10, 2048);

        assertThat(linux.toBytes()).isEqualTo(hex("f6ab0e18 01000303"));
        assertThat(RpcPrivateData.read(hex("f6ab0e18 01000303 ffff"))).isEqualTo(linux);
        assertThat(RpcPrivateData.read(lopsided.toBytes())).isEqualTo(lopsided);
        assertThat(linux.inlineLimitTo(lopsided)).isEqualTo(2048);
        assertThat(lopsided.inlineLimitTo(linux)).isEqualTo(4096);
        for (String unknown : List.of("", "f6ab0e18 010103", "f6ab0e18 02010303", "f6ab0e19 01010303")) {
            assertThat(RpcPrivateData.read(hex(unknown))).isEqualTo(new RpcPrivateData(false, 1024, 1024));
        }
    }

    @Test
    void privateDataIsFoundAtAnyOffset() {
        for (int offset = 0; offset <= 48; offset++) {
            byte[] data = hex("80".repeat(offset) + "f6ab0e18 01010307");
            assertThat(RpcPrivateData.read(data)).isEqualTo(new RpcPrivateData(true, 4096, 8192));
            assertThat(RpcPrivateData.isPresent(hex("80".repeat(offset) + "f6ab0e18 010103")))
                    .isFalse();
        }
        assertThat(RpcPrivateData.read(hex("f6ab0e18 02 f6ab0e18 01000303")))
                .isEqualTo(new RpcPrivateData(false, 4096, 4096));
    }

    @Test
    void aCookieSurvivesASegmentsSlicing() {
        Segment part = Segment.ofCookie(0xfedcba98_87654321L, 100, 50).slice(10, 5);

        assertThat(part.cookie()).isEqualTo(0xfedcba98_87654321L);
        assertThat(part.regionOffset()).isEqualTo(110);
    }

    private static Nfs.Call call(int xid, int procedure, Credential credential) {
        return new Nfs.Call(xid, new CallHeader(new CallHeader.Target(100003, 3, procedure), credential));
    }

    private static Nfs.Reply success(int xid) {
        return new Nfs.Reply(xid, ReplyHeader.SUCCESS);
    }
}
