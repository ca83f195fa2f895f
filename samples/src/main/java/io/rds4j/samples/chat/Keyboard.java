package io.rds4j.samples.chat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.time.Duration;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Drives a chat from lines of input: text to say, and slash commands. */
public final class Keyboard {
    private static final String HELP = "/join ROOM, /who, /quit, or //text to say /text";
    private static final Pattern WINDOWS_MARKS = Pattern.compile("^\uFEFF|\r\\z");
    private static final int LINES_AHEAD = 64;

    private final BlockingQueue<String> lines = new ArrayBlockingQueue<>(LINES_AHEAD);
    private final Chat chat;
    private final Display display;
    private volatile boolean ended;
    private volatile boolean cutMidLine;
    private volatile @Nullable Exception failure;
    private boolean quit;
    private boolean hasAudience = true;
    private long unsent;

    /** Makes a keyboard for a chat that has been entered. */
    public Keyboard(Chat chat, Display display) {
        this.chat = chat;
        this.display = display;
    }

    /**
     * Runs until {@code /quit}, the end of the input or a request to stop. Then it leaves the chat.
     *
     * @param in it should end soon after a request to stop. Lines read until then are still sent, within the linger.
     * @param linger how long it then waits for lines on their way. At the end of the input it first waits up to the
     *     member timeout.
     * @return how often a line was refused, or may not have reached a member
     */
    public long run(InputStream in, BooleanSupplier stop, Duration linger) throws IOException {
        // A read of standard input can be neither timed nor interrupted, so it gets a thread.
        Thread reader =
                new Thread(() -> read(new BufferedReader(new InputStreamReader(in, UTF_8)), stop), "chat-input");
        reader.setDaemon(true);
        reader.start();
        long runningAt = System.nanoTime();
        Duration left = linger;
        for (boolean last = false; !last && !quit; ) {
            runningAt = stop.getAsBoolean() ? runningAt : System.nanoTime();
            left = linger.minusNanos(System.nanoTime() - runningAt);
            last = ended || (stop.getAsBoolean() && left.isNegative());
            for (int waiting = lines.size(); waiting > 0 && !quit; waiting--) {
                handleLine(lines.remove());
            }
            chat.poll(last || quit ? Duration.ZERO : Chat.TICK);
        }
        if (!quit && (!ended || cutMidLine || !lines.isEmpty())) {
            unsent++;
            display.warn("the rest of the input was not sent");
        }
        chat.awaitReceipts(quit ? Duration.ZERO : chat.memberTimeout(), stop);
        long lost = unsent + chat.leave(left);
        if (failure != null) {
            throw new IOException("cannot read the input: " + failure.getMessage(), failure);
        }
        return lost;
    }

    private void handleLine(String line) throws IOException {
        if (line.length() > Text.MAX_LINE_CHARS) {
            unsent++;
            display.warn("a line of over " + Text.MAX_LINE_CHARS + " characters was not sent");
        } else if (!line.startsWith("/") || line.startsWith("//")) {
            boolean hadAudience = hasAudience;
            hasAudience = chat.say(line.startsWith("/") ? line.substring(1) : line);
            if (hadAudience && !hasAudience) {
                display.warn("nobody else is in this room");
            }
        } else {
            String[] words = line.strip().split("\\s+", 2);
            switch (words[0]) {
                case "/join" -> join(words.length == 2 ? words[1] : "");
                case "/who" -> chat.who();
                case "/quit" -> quit = true;
                case "/help" -> display.show("* " + HELP);
                default -> display.warn("unknown command " + Text.printable(words[0]) + "; try " + HELP);
            }
        }
    }

    private void join(String room) {
        if (Text.isName(room)) {
            chat.join(room);
            hasAudience = true;
        } else {
            display.warn("/join needs a room of " + Text.NAME_RULE);
        }
    }

    /** Keeps only enough of a long line to know that it is too long. */
    private void read(Reader in, BooleanSupplier stop) {
        try {
            StringBuilder line = new StringBuilder();
            for (int c = in.read(); c >= 0 || !line.isEmpty(); c = c < 0 ? c : in.read()) {
                if (c < 0 && stop.getAsBoolean()) {
                    cutMidLine = true;
                    break;
                } else if (c < 0 || c == '\n') {
                    lines.put(WINDOWS_MARKS.matcher(line).replaceAll(""));
                    line.setLength(0);
                    chat.wakeup();
                } else if (line.length() < 2 * Text.MAX_LINE_CHARS) {
                    line.append((char) c);
                }
            }
        } catch (IOException | InterruptedException thrown) {
            failure = thrown;
        }
        ended = true;
        chat.wakeup();
    }
}
