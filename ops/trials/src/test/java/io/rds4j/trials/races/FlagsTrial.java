package io.rds4j.trials.races;

import io.rds4j.core.concurrent.BitFlags;
import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.junit.jupiter.api.Test;

class FlagsTrial {
    @Test
    void everyOperationIsAtomic() {
        Model.options(100)
                .iterations(15)
                .threads(2)
                .actorsPerThread(3)
                .actorsAfter(2)
                .check(Flags.class);
    }

    @Param(name = "bit", gen = IntGen.class, conf = "0:1")
    public static final class Flags {
        private final BitFlags flags = new BitFlags();

        @Operation
        public boolean test(@Param(name = "bit") int bit) {
            return flags.test(bit);
        }

        @Operation
        public boolean testAndSet(@Param(name = "bit") int bit) {
            return flags.testAndSet(bit);
        }

        @Operation
        public boolean testAndClear(@Param(name = "bit") int bit) {
            return flags.testAndClear(bit);
        }
    }
}
