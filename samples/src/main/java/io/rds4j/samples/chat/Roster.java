package io.rds4j.samples.chat;

import static java.util.stream.Collectors.joining;

import io.rds4j.PeerEvent;
import io.rds4j.RdsAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The other members. It shows each change in them. */
final class Roster {
    static final int MAX_OTHERS = 255;

    private final Map<RdsAddress, Member> members = new LinkedHashMap<>();
    private final String ownNormalized;
    private final Display display;

    Roster(String ownNick, Display display) {
        ownNormalized = Text.normalized(ownNick);
        this.display = display;
    }

    List<Member> all() {
        return List.copyOf(members.values());
    }

    @Nullable
    Member find(RdsAddress address) {
        return members.get(address);
    }

    /** Returns null if the chat is full. */
    @Nullable
    Member findOrAdd(RdsAddress address) {
        return members.size() < MAX_OTHERS ? members.computeIfAbsent(address, Member::new) : find(address);
    }

    void remove(Member member, String how) {
        members.remove(member.address);
        display.show("* " + member.label + " left" + how);
    }

    /** Returns the addresses worth passing on. */
    String addresses() {
        return members.values().stream()
                .filter(member -> member.last != null && !member.unreachable)
                .map(member -> member.address.toString())
                .collect(joining(" "));
    }

    void onMessage(Member member, ChatMessage message) {
        ChatMessage last = member.last;
        if (last == null) {
            name(member, message.nick());
            display.show("* " + member.label + " joined " + message.room());
        } else if (!last.session().equals(message.session()) || !last.nick().equals(message.nick())) {
            String old = member.label;
            name(member, message.nick());
            String renamed = old.equals(member.label) ? "" : " as " + member.label;
            display.show("* " + old + " restarted" + renamed + " and is in " + message.room());
        } else {
            if (member.unreachable) {
                display.show("* " + member.label + " is back");
            }
            if (!last.room().equals(message.room())) {
                display.show("* " + member.label + " moved to " + message.room());
            }
        }
        member.last = message;
        member.unconfirmed = member.unreachable = false;
    }

    /** Handles a node that went down, restarted or was replaced. Its members must then answer a hello again. */
    void onEvent(PeerEvent event) {
        for (Member member : members.values()) {
            if (member.address.node().equals(event.peer().address())) {
                member.markUnconfirmed();
                if (event.kind() == PeerEvent.Kind.DOWN && member.last != null && !member.unreachable) {
                    member.unreachable = true;
                    display.show("* " + member.label + " is unreachable");
                }
            }
        }
    }

    void show() {
        for (Member member : members.values()) {
            if (member.last != null) {
                String state = member.unreachable ? ", unreachable" : "";
                display.show("* " + member.label + " is in " + member.last.room() + ", at " + member.address + state);
            }
        }
    }

    /** A nickname that is taken gets its address added, so that nobody speaks as another. */
    private void name(Member member, String nick) {
        String normalized = Text.normalized(nick);
        boolean taken = normalized.equals(ownNormalized)
                || members.values().stream().anyMatch(other -> other != member && other.normalized.equals(normalized));
        member.label = taken ? nick + "(" + member.address + ")" : nick;
        member.normalized = Text.normalized(member.label);
    }
}
