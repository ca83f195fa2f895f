package io.rds4j.lab;

import static io.rds4j.lab.Lab.ALPHA;
import static io.rds4j.lab.Lab.HOST;
import static io.rds4j.lab.Lab.SIZES;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.partitioningBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.core.testing.Jdks;
import io.rds4j.lab.peer.Exchange;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The libraries and DiSNI as named modules, with the flags that the manual gives for that. */
class ModulePathLab {
    private static final String FLAGS =
            "--add-exports java.base/sun.nio.ch=disni --enable-native-access=io.rds4j.ib,disni";
    private static final Pattern MODULE =
            Pattern.compile("(rds-(api|core|ib)|disni|jspecify|slf4j)-(?!.*-tests).*\\.jar");

    @RegisterExtension
    final Lab lab = new Lab();

    /** On JDK 25, which can refuse any native access that the flags leave out. */
    @Test
    void disniCarriesDatagramsAndNothingWarns() throws Exception {
        Map<Boolean, String> paths = Stream.of(
                        System.getProperty("java.class.path").split(":"))
                .collect(partitioningBy(ModulePathLab::isModule, joining(":")));
        String options = "%s --illegal-native-access=deny --module-path %s --add-modules io.rds4j.api -cp %s"
                .formatted(FLAGS, Lab.quote(paths.get(true)), Lab.quote(paths.get(false)));
        assertThat(paths.get(true).split(":")).hasSize(7);
        Capture capture = Capture.between(lab, ALPHA, HOST);
        lab.rds(HOST, Jdks.jdk25(), "serve --echo 4000 " + Lab.rdmaOptions(HOST) + " --bind " + HOST)
                .awaitOutput("ready");

        String arguments = "rxe0 %s %s:4000 8 %s".formatted(ALPHA, HOST, SIZES);
        assertThat(lab.launch(ALPHA, Jdks.jdk25(), options, Exchange.class, arguments)
                        .succeed())
                .isEqualTo("8 echoes exact\n");

        capture.assertRoce(ALPHA, HOST, 1 << 20);
    }

    private static boolean isModule(String entry) {
        return MODULE.matcher(Path.of(entry).getFileName().toString()).matches();
    }
}
