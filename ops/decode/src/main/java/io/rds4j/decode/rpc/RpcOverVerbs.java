package io.rds4j.decode.rpc;

import io.rds4j.decode.model.Finding;
import io.rds4j.decode.model.Line;
import io.rds4j.decode.model.Span;
import io.rds4j.decode.model.UpperProtocol;
import io.rds4j.ib.packet.IpCmHeader;
import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.RpcPrivateData;
import io.rds4j.rpc.chunk.TransportHeader;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** RPC over RDMA in a capture. Each SEND starts with a transport header, which shows on the packet that ends it. */
@SuppressWarnings("exports") // Only the command sees this package, and it reads rds-ib too.
public final class RpcOverVerbs implements UpperProtocol {
    private static final int NFS_PORT = 20049;

    /** What is kept of one SEND while its header goes on. */
    private static final int MAX_HEADER_BYTES = 32 << 10;

    @Override
    public boolean recognisesRequest(int port, IpCmHeader request) {
        return port == NFS_PORT || RpcPrivateData.isPresent(request.userData());
    }

    @Override
    public boolean recognisesSend(Span payload) {
        ByteBuffer bytes = payload.bytes().duplicate();
        try {
            TransportHeader header = TransportHeader.read(bytes);
            return header.kind() == TransportHeader.Kind.MSG
                    ? bytes.remaining() >= 8 && bytes.getInt() == header.xid() && bytes.getInt() >>> 1 == 0
                    : header.length() == payload.length();
        } catch (ChunkException somethingElse) {
            return false;
        }
    }

    @Override
    public void describePrivateData(IpCmHeader request, byte[] data, Line line) {
        RpcPrivateData said = RpcPrivateData.read(data);
        line.part(HeaderText.NAME).flag("(defaults)", !RpcPrivateData.isPresent(data));
        line.number("send-size", said.sendSize()).number("receive-size", said.receiveSize());
        line.flag("accepts-invalidate", said.acceptsInvalidate());
    }

    @Override
    public SendReader newReader(boolean fromStart) {
        return new Headers();
    }

    private static final class Headers implements SendReader {
        /** The SEND so far, while its header has not ended. */
        private @Nullable ByteBuffer unfinished;

        @Override
        public void read(Span payload, boolean startsSend, boolean endsSend, Line line) {
            ByteBuffer earlier = unfinished;
            unfinished = null;
            if (startsSend) {
                describe(payload.bytes(), payload.isWhole(), endsSend, line);
            } else if (earlier != null) {
                ByteBuffer joined = ByteBuffer.allocate(earlier.limit() + payload.captured());
                joined.put(earlier).put(payload.bytes().duplicate()).flip();
                describe(joined, payload.isWhole(), endsSend, line);
            }
        }

        private void describe(ByteBuffer send, boolean whole, boolean ended, Line line) {
            ByteBuffer rest = send.duplicate();
            try {
                HeaderText.describe(TransportHeader.read(rest), rest, line);
            } catch (ChunkException e) {
                if (e.isCutShort() && whole && !ended && send.limit() < MAX_HEADER_BYTES) {
                    unfinished = rest;
                    return;
                }
                HeaderText.describeStart(send, line);
                if (!e.isCutShort() || (whole && ended)) {
                    line.word("(" + e.getMessage() + ")").report(Finding.MALFORMED_RPC);
                }
            }
        }
    }
}
