package io.rds4j.cli;

import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import picocli.CommandLine.IVersionProvider;

/** Tells the version that Maven wrote into the jar, and the JVM's. */
final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() throws IOException {
        Properties pom = new Properties();
        try (InputStream in = Version.class.getResourceAsStream("/META-INF/maven/io.rds4j/rds-cli/pom.properties")) {
            if (in != null) {
                pom.load(in);
            }
        }
        return new String[] {
            "rds4j " + pom.getProperty("version", "(not run from a jar)"),
            "Java ${java.version} (${java.vendor}), ${os.name} ${os.arch}"
        };
    }
}
