package io.rds4j.rpc.marshal;

import io.rds4j.rpc.chunk.ChunkException;
import io.rds4j.rpc.chunk.ChunkLimits;
import io.rds4j.rpc.chunk.Transfer;
import io.rds4j.rpc.chunk.TransportHeader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/** A reply whose long parts wait in the server's memory, as read chunks, for the client to fetch. */
public final class OfferedReply {
    /** Everything has been fetched before the reply is decoded. */
    private static final RemoteMemory FETCHED = new RemoteMemory() {
        @Override
        public ByteBuffer allocatePooled(int length) {
            throw new IllegalStateException();
        }

        @Override
        public void freePooled() {}

        @Override
        public void read(List<Transfer> transfers) {
            throw new IllegalStateException();
        }

        @Override
        public void write(List<Transfer> transfers) {
            throw new IllegalStateException();
        }
    };

    final ChunkLists lists;
    final ChunkFetcher fetcher;

    public OfferedReply(TransportHeader header, ByteBuffer body) throws ChunkException {
        lists = ChunkLists.parse(header, body.remaining(), ChunkLimits.LARGEST_MESSAGE);
        fetcher = new ChunkFetcher(FETCHED, lists);
    }

    /** Returns the bytes of the whole reply. */
    public int length() {
        return lists.messageLength();
    }

    /** Allocates the heap for the chunks, and returns the READs that fill it. */
    public List<Transfer> plan() throws IOException {
        return fetcher.planAll();
    }
}
