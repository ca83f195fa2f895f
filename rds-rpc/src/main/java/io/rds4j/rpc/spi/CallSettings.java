package io.rds4j.rpc.spi;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;

/** A call's options, with its client's settings filled in. The type parameter is {@code Credential}. */
public record CallSettings<C>(
        long timeoutNanos, C credential, List<ByteBuffer> results, Map<String, String> headers, boolean failFast) {}
