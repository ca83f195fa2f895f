package io.rds4j.spi;

import io.rds4j.RdsNode;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lets our other modules read a builder, which applications cannot. */
public final class Builders {
    private static volatile @Nullable Function<RdsNode.Builder, NodeSettings> reader;

    private Builders() {}

    /** The builder's class calls this as it loads. */
    public static void setReader(Function<RdsNode.Builder, NodeSettings> given) {
        reader = given;
    }

    public static NodeSettings read(RdsNode.Builder builder) {
        return Objects.requireNonNull(reader).apply(builder);
    }
}
