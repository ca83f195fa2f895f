package io.rds4j.samples.nfs;

import io.rds4j.rpc.xdr.XdrCodec;
import io.rds4j.rpc.xdr.XdrDecoder;
import io.rds4j.rpc.xdr.XdrEncoder;
import io.rds4j.rpc.xdr.XdrSize;
import java.nio.file.FileSystemException;
import org.jspecify.annotations.Nullable;

/** What NFS and MOUNT return: a status, and a value if that is 0. */
record Result<T>(int status, @Nullable T value) {
    static final int NO_SUCH_FILE = 2;

    /** The most attributes that come with a failure, in bytes. */
    private static final XdrSize FAILURE = XdrSize.of(116);

    static <T> XdrCodec<Result<T>> codec(XdrCodec<T> value) {
        return new Codec<>(value, XdrSize.of(4).plus(value.size().or(FAILURE)));
    }

    /** For a reply that the call itself limits. The client then offers no more memory than that. */
    static <T> XdrCodec<Result<T>> codec(XdrCodec<T> value, int maxBytes) {
        return new Codec<>(value, XdrSize.of(maxBytes));
    }

    T orThrow(String path) throws FileSystemException {
        if (value == null) {
            throw new FileSystemException(path, null, reason());
        }
        return value;
    }

    private String reason() {
        return switch (status) {
            case 1 -> "operation not permitted";
            case NO_SUCH_FILE -> "no such file or directory";
            case 5 -> "input/output error on the server";
            case 13 -> "permission denied";
            case 17 -> "it exists";
            case 20 -> "not a directory";
            case 21 -> "is a directory";
            case 22 -> "invalid argument, or no regular file";
            case 27 -> "file too large";
            case 28 -> "no space left on the server";
            case 30 -> "read-only file system";
            case 63 -> "name too long";
            case 69 -> "quota exceeded";
            case 70 -> "stale file handle";
            case 10008 -> "the server is busy; try again";
            default -> "NFS error " + Integer.toUnsignedString(status);
        };
    }

    private record Codec<T>(XdrCodec<T> value, XdrSize size) implements XdrCodec<Result<T>> {
        @Override
        public void encode(XdrEncoder out, Result<T> result) {
            out.putInt(result.status);
            if (result.value != null) {
                value.encode(out, result.value);
            } else {
                out.putLong(0); // No attributes, of either kind.
            }
        }

        @Override
        public Result<T> decode(XdrDecoder in) {
            int status = in.getInt();
            if (status == 0) {
                return new Result<>(0, value.decode(in));
            }
            in.skip(in.remaining());
            return new Result<>(status, null);
        }
    }
}
