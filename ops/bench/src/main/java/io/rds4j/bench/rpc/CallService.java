package io.rds4j.bench.rpc;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Random;
import java.util.function.Consumer;

/** The measured procedures. One process serves them, and another connects and calls them. */
public interface CallService {
    int ECHO_BYTES = 100;
    int BLOCK_BYTES = 1 << 20;

    /** The digest of the records that {@link #list} returns. */
    long LIST_DIGEST = Item.digest(Item.ALL);

    /** Starts the server, and returns its port. */
    int serve() throws IOException;

    void connect(int port) throws IOException;

    ByteBuffer echo(byte[] message) throws IOException;

    void echoAsync(byte[] message, Consumer<ByteBuffer> onResult, Consumer<Throwable> onFailure);

    /** Passes a block, and returns the server's digest of it. */
    long put(byte[] block) throws IOException;

    /** Returns the server's {@link #block}, on the heap. */
    ByteBuffer get() throws IOException;

    /** Fetches the server's records, reads every field, and returns their digest. */
    long list() throws IOException;

    static byte[] block() {
        byte[] block = new byte[BLOCK_BYTES];
        new Random(1).nextBytes(block);
        return block;
    }

    /** Reads one word of each page, so that the check costs little beside the call. */
    static long digest(ByteBuffer block) {
        long sum = block.remaining();
        for (int at = block.limit() - Long.BYTES; at >= block.position(); at -= 4096) {
            sum = 31 * sum + block.getLong(at);
        }
        return sum;
    }
}
