package io.rds4j.cli.console;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Updates a progress line on standard error, if that is a terminal. It runs on its own thread, so it does not slow the
 * command. The line is erased before any other output, and on close.
 */
public final class Progress implements AutoCloseable {
    private static final int FIRST_MILLIS = 500;
    private static final int EVERY_MILLIS = 200;
    private static final int MAX_CHARS = 78;

    private final CountDownLatch closed = new CountDownLatch(1);
    private final PrintStream terminal = System.err;
    private final Supplier<String> text;
    private int shownChars;
    private boolean otherLineOpen;

    Progress(Supplier<String> text) {
        this.text = text;
    }

    /** Shows progress for a command that prints nothing else meanwhile. */
    public static Progress show(Supplier<String> text) {
        return start(text, Screen.Use.NOTHING_ELSE);
    }

    /** Shows progress, unless the command's input or output may be on the same terminal. */
    public static Progress start(Supplier<String> text, Screen.Use use) {
        Progress progress = new Progress(text);
        Thread thread = new Thread(() -> progress.run(use), "rds-progress");
        thread.setDaemon(true);
        thread.start();
        return progress;
    }

    private void run(Screen.Use use) {
        try {
            if (!closed.await(FIRST_MILLIS, TimeUnit.MILLISECONDS) && Screen.isFree(use)) {
                takeOver();
                do {
                    draw(Screen.isInBackground() ? "" : text.get());
                } while (!closed.await(EVERY_MILLIS, TimeUnit.MILLISECONDS));
            }
        } catch (InterruptedException ended) {
            Thread.currentThread().interrupt();
        }
    }

    synchronized void takeOver() {
        if (closed.getCount() > 0) {
            System.setErr(new PrintStream(new OtherText(), true));
        }
    }

    synchronized void draw(String line) {
        if (closed.getCount() > 0 && !otherLineOpen && !line.isEmpty()) {
            String fitting = line.substring(0, Math.min(line.length(), MAX_CHARS));
            terminal.print("\r" + fitting + " ".repeat(Math.max(0, shownChars - fitting.length())));
            shownChars = Math.max(shownChars, fitting.length());
        }
    }

    /** Erases with spaces, since not every terminal supports escape codes. */
    private void erase() {
        if (shownChars > 0) {
            terminal.print("\r" + " ".repeat(shownChars) + "\r");
            shownChars = 0;
        }
    }

    @Override
    public synchronized void close() {
        closed.countDown();
        erase();
        System.setErr(terminal);
    }

    /** Replaces standard error, so that other output erases the progress line first. */
    private final class OtherText extends OutputStream {
        @Override
        public void write(int oneByte) {
            write(new byte[] {(byte) oneByte}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            synchronized (Progress.this) {
                if (length > 0) {
                    erase();
                    terminal.write(bytes, offset, length);
                    otherLineOpen = bytes[offset + length - 1] != '\n';
                }
            }
        }
    }
}
