package io.rds4j.ib.adapter;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.wire.Hello;
import io.rds4j.trials.fuzz.FuzzTarget;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** Reading a {@code dat.conf} never fails, each entry can be found, and each problem is printable, but for quoted tabs. */
public final class DatConfTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) {
        DatConf conf = DatConf.parse("dat.conf", new String(input, StandardCharsets.UTF_8))
                .forProviders(List.of("disni", "soft"));
        for (DatEntry entry : conf.entries()) {
            assertThat(conf.find(entry.name())).isPresent();
        }
        assertThat(conf.problems())
                .allSatisfy(line -> assertThat(Hello.printable(line)).isEqualTo(line.replace('\t', '?')));
    }

    @Override
    public List<byte[]> seeds() {
        return FuzzTarget.texts("""
                # a comment
                roce0 u2.0 threadsafe default libdaplofa.so.2 dapl.2.0 "rxe0 1" ""
                "a \\" b" u1.2 nonthreadsafe nondefault soft a.1.0 "" "#" # more
                """);
    }
}
