package io.rds4j.cli.console;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Finds out whether standard error is a terminal that progress may be drawn on. */
public final class Screen {
    /** Which stream carries the command's data, with the shell test that this stream is not the terminal. */
    public enum Use {
        NOTHING_ELSE("true"),
        INPUT("! test -t 0"),
        /** A pipe counts as the terminal, since its reader, such as grep or less, often prints there. */
        OUTPUT("! test -t 1 && ! test -p /dev/fd/1 && ! test -S /dev/fd/1");

        private final String test;

        Use(String test) {
            this.test = test;
        }
    }

    private Screen() {}

    /** Java cannot test whether standard error is a terminal, so this asks a shell. With no shell it returns false. */
    static boolean isFree(Use use) throws InterruptedException {
        try {
            ProcessBuilder shell = new ProcessBuilder("/bin/sh", "-c", "test -t 2 && " + use.test);
            return shell.inheritIO().start().waitFor() == 0;
        } catch (IOException noShell) {
            return false;
        }
    }

    /** Returns whether this process is a background job. It is always false except on Linux. */
    static boolean isInBackground() {
        try {
            String stat = Files.readString(Path.of("/proc/self/stat"), StandardCharsets.ISO_8859_1);
            String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
            String ourGroup = fields[2];
            String foregroundGroup = fields[5];
            return !foregroundGroup.equals("-1") && !foregroundGroup.equals(ourGroup);
        } catch (IOException notLinux) {
            return false;
        }
    }
}
