package io.rds4j.samples.chat;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One datagram, as UTF-8 text. Each says who sent it, so a member that has restarted understands whichever comes first.
 *
 * @param session a random number that changes when the sender restarts
 */
record ChatMessage(Kind kind, String session, String nick, String room, String body) {
    enum Kind {
        /** Asks for a {@link #HERE}. The body of both lists the addresses of other members. */
        HELLO,
        HERE,
        SAY,
        BYE,
        /** The chat has reached its member limit. */
        FULL
    }

    private static final Pattern FORM =
            Pattern.compile("chat1 (HELLO|HERE|SAY|BYE|FULL) ([0-9a-f]{1,16}) ([^ ]+) ([^ ]+) (.*)", Pattern.DOTALL);

    /** Returns null for anything malformed. */
    static @Nullable ChatMessage parse(ByteBuffer datagram) {
        Matcher parts = FORM.matcher(UTF_8.decode(datagram));
        if (!parts.matches() || !Text.isName(parts.group(3)) || !Text.isName(parts.group(4))) {
            return null;
        }
        Kind kind = Kind.valueOf(parts.group(1));
        return kind == Kind.SAY && parts.group(5).length() > Text.MAX_LINE_CHARS
                ? null
                : new ChatMessage(kind, parts.group(2), parts.group(3), parts.group(4), parts.group(5));
    }

    ByteBuffer encode() {
        return UTF_8.encode(String.join(" ", "chat1", kind.name(), session, nick, room, body));
    }
}
