package io.rds4j.rpc.metrics;

import io.rds4j.rpc.RpcException;
import io.rds4j.rpc.RpcException.Reason;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Numbers the ways in which a call can end, and names them for tags. */
final class CallOutcomes {
    static final String TAG = "outcome";
    static final int OK = 0;
    static final List<String> NAMES = Stream.concat(
                    Stream.of("ok"),
                    Arrays.stream(Reason.values()).map(reason -> reason.name().toLowerCase(Locale.ROOT)))
            .toList();

    private CallOutcomes() {}

    static int of(@Nullable RpcException failure) {
        return failure == null ? OK : of(failure.reason());
    }

    @SuppressWarnings("EnumOrdinal") // The number never leaves the process.
    static int of(Reason reason) {
        return reason.ordinal() + 1;
    }
}
