package io.rds4j.cli.console;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Properties;
import picocli.CommandLine.IVersionProvider;

/** Reports the version that Maven wrote into the jar, and the JVM's. */
public final class Version implements IVersionProvider {
    public Version() {}

    public static String number() {
        Properties pom = new Properties();
        try (InputStream in = Version.class.getResourceAsStream("/META-INF/maven/io.rds4j/rds-cli/pom.properties")) {
            if (in != null) {
                pom.load(in);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
        return pom.getProperty("version", "(not run from a jar)");
    }

    @Override
    public String[] getVersion() {
        return new String[] {"rds4j " + number(), "Java ${java.version} (${java.vendor}), ${os.name} ${os.arch}"};
    }
}
