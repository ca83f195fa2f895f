package io.rds4j.rpc.contract;

import io.rds4j.rpc.Procedure;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;

/** Messages written word by word, with none of the product's encoders. */
public final class Messages {
    private Messages() {}

    public static int[] words(int... words) {
        return words;
    }

    public static int[] join(int[]... parts) {
        return Arrays.stream(parts).flatMapToInt(IntStream::of).toArray();
    }

    public static ByteBuffer bytesOf(int[]... parts) {
        int[] words = join(parts);
        ByteBuffer bytes = ByteBuffer.allocate(4 * words.length);
        bytes.asIntBuffer().put(words);
        return bytes;
    }

    public static int[] wordsOf(ByteBuffer bytes) {
        int[] words = new int[bytes.remaining() / 4];
        bytes.asIntBuffer().get(words);
        return words;
    }

    /** Returns a transport header with no chunks. */
    public static int[] inline(int xid, int credits) {
        return words(xid, 1, credits, 0, 0, 0, 0);
    }

    /** Returns an RPC call with AUTH_NONE, whose arguments begin at byte 40. */
    public static int[] call(int xid, Procedure<?, ?> procedure, int... arguments) {
        int program = procedure.program().number();
        return join(
                words(xid, 0, 2, program, procedure.program().version(), procedure.number(), 0, 0, 0, 0), arguments);
    }

    public static int[] success(int xid, int... result) {
        return join(words(xid, 1, 0, 0, 0, 0), result);
    }
}
