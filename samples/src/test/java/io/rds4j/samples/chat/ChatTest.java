package io.rds4j.samples.chat;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NodeAddress;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.node.CoreNode;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.Traffic;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ChatTest {
    private static final int PORT = 4000;

    @RegisterExtension
    final Rig rig = new Rig();

    private Duration timeout = Await.TIMEOUT;

    /** A member with its own node, thread, input and display. */
    private final class Seat implements Display {
        final Queue<String> shown = new ConcurrentLinkedQueue<>();
        final Queue<String> warnings = new ConcurrentLinkedQueue<>();
        final Pipe input = Pipe.open();
        final RdsNode node;
        final RdsAddress address;
        final Task task;
        volatile long lost;

        Seat(String nick, Seat... peers) throws Exception {
            this(nick, Rig.tcp(), peers);
        }

        Seat(String nick, RdsNode.Builder builder, Seat... peers) throws Exception {
            node = rig.build(builder);
            RdsSocket socket = node.bind(PORT);
            address = socket.localAddress();
            Chat chat = new Chat(node, socket, nick, "lobby", timeout, this);
            rig.own(input.sink());
            rig.own(input.source());
            node.start();
            assertThat(chat.enter(Stream.of(peers).map(peer -> peer.address).toList(), () -> false))
                    .isTrue();
            task = rig.start(() -> {
                lost = new Keyboard(chat, this).run(Channels.newInputStream(input.source()), () -> false, timeout);
                node.close(Duration.ZERO);
            });
        }

        @Override
        public void show(String line) {
            shown.add(line);
        }

        @Override
        public void warn(String problem) {
            warnings.add(problem);
        }

        void type(String text) throws Exception {
            input.sink().write(Traffic.text(text));
        }

        void sees(String line) throws Exception {
            try {
                Await.until("it sees " + line, () -> shown.contains(line));
            } catch (AssertionError missing) {
                throw new AssertionError(missing.getMessage() + " in " + shown + warnings, missing);
            }
        }

        List<String> said() {
            return shown.stream().filter(line -> line.startsWith("[")).toList();
        }

        /** Ends its input, and returns its losses once it has left. */
        long leaves() throws Exception {
            input.sink().close();
            task.join();
            return lost;
        }
    }

    @Test
    void oneAddressLeadsToAllAndLinesStayInTheirRoom() throws Exception {
        Seat north = new Seat("north");
        north.type("anyone?\nhello?\n/nonsense\n/join a b\n");
        Await.until("it is warned", () -> north.warnings.size() == 3);
        Seat south = new Seat("south", north);
        Seat east = new Seat("east", south);
        east.type("\uFEFFfirst\r\n\n//slash\n" + "x".repeat(Text.MAX_LINE_CHARS + 1) + "\n/join ops\n");
        north.sees("* east moved to ops");
        south.sees("* east moved to ops");
        north.type("/join ops\nsecret\n/who\n");
        east.sees("[ops] <north> secret");
        north.sees("* south is in lobby, at " + south.address);
        east.type("last, with no newline");
        assertThat(east.leaves()).isEqualTo(1);
        north.sees("* east left");
        north.type("/quit\nunsaid\n");
        south.sees("* north left");

        assertThat(north.said()).endsWith("[ops] <east> last, with no newline").hasSize(4);
        assertThat(south.said()).containsExactly("[lobby] <east> first", "[lobby] <east> ", "[lobby] <east> /slash");
        assertThat(south.shown).noneMatch(line -> line.contains("unreachable"));
        assertThat(east.warnings).containsExactly("a line of over 16384 characters was not sent");
        assertThat(north.warnings.stream().map(line -> line.split(" ", 2)[0]))
                .containsExactly("nobody", "unknown", "/join");
    }

    @Test
    void aPartitionLongerThanTheTimeoutIsReportedAndHealsByItself() throws Exception {
        timeout = Duration.ofSeconds(1);
        TcpProxy northern = rig.own(new TcpProxy(NodeAddress.parse("127.0.0.1@0")));
        TcpProxy southern = rig.own(new TcpProxy(NodeAddress.parse("127.0.0.1@0")));
        Seat north = new Seat("north", behind(northern));
        Seat south = new Seat("south", behind(southern), north);
        northern.refuse();
        southern.refuse();
        north.sees("* south is unreachable");
        north.type("into the void\n");
        north.sees("* south left (no answer)");
        south.sees("* north left (no answer)");
        northern.heal();
        southern.heal();
        Await.until("they meet again", () -> north.shown.size() == 4 && south.shown.size() == 4);
        north.type("again\n");
        assertThat(north.leaves()).isEqualTo(1);
        south.sees("* north left");
        assertThat(south.said()).containsExactly("[lobby] <north> again");
        assertThat(north.warnings).containsExactly("1 line may not have reached south, starting with: into the void");
    }

    @Test
    void aMemberThatWasNamedAndNeverAnswersIsNotDroppedSilently() throws Exception {
        timeout = Duration.ofMillis(500);
        Seat north = new Seat("north");
        RdsAddress absent = rig.build(Rig.tcp()).address().port(PORT);
        Rig.bind(rig.open(Rig.tcp())).send(Traffic.text("chat1 HERE 1 south lobby " + absent), north.address);
        north.sees("* (" + absent + ") left (no answer)");
    }

    private RdsNode.Builder behind(TcpProxy proxy) throws Exception {
        RdsNode placeholder = Rig.tcp().build();
        NodeAddress free = placeholder.address();
        placeholder.close();
        proxy.retarget(free);
        return RdsNode.builder().address(free, proxy.address());
    }

    @Test
    void theFirstMemberRestartsWithNoAddressAndGetsWhatWasSaidMeanwhile() throws Exception {
        Seat north = new Seat("north");
        Seat south = new Seat("south", north);
        ((CoreNode) north.node).kill();
        south.sees("* north is unreachable");
        south.type("while you were out\n/who\n");
        south.sees("* north is in lobby, at " + north.address + ", unreachable");
        Seat again = new Seat("north", Rig.tcp(north.address.node().toString()));
        again.sees("[lobby] <south> while you were out");
        south.sees("* north restarted and is in lobby");
        assertThat(south.leaves()).isZero();
    }

    @Test
    void aMemberThatDoesNotReadCostsTheOthersNoLine() throws Exception {
        Seat north = new Seat("north");
        RdsSocket stalled = Rig.bind(rig.open(Rig.tcp()));
        stalled.send(Traffic.text("chat1 HERE 1 stalled lobby "), north.address);
        north.sees("* stalled joined lobby");
        Seat south = new Seat("south", north);
        List<String> lines =
                IntStream.range(0, 500).mapToObj(i -> i + "x".repeat(10_000)).toList();
        north.type(String.join("\n", lines));
        assertThat(north.leaves()).isBetween(1L, 499L);
        south.sees("* north left");
        assertThat(south.said())
                .isEqualTo(lines.stream().map("[lobby] <north> "::concat).toList());
        assertThat(north.warnings).isNotEmpty().allMatch(line -> line.contains("may not have reached stalled"));
    }

    @Test
    void anOutsiderCannotEndItControlTheTerminalOrSpeakAsAnother() throws Exception {
        Seat north = new Seat("north");
        Seat south = new Seat("south", north);
        RdsSocket outsider = Rig.bind(rig.open(Rig.tcp()));
        for (String junk : List.of(
                "",
                "chat1",
                "chat1 SAY 1 a\u001B[2J lobby hi",
                "chat1 SAY 1 a\n*\u00A0south lobby hi",
                "chat1 SAY 1 a lobby]<south> hi",
                "chat1 SAY 1 a lobby " + "x".repeat(Text.MAX_LINE_CHARS + 1),
                "chat1 SHOUT 1 a lobby hi")) {
            outsider.send(junk.getBytes(UTF_8), north.address);
        }
        for (int size : new int[] {1, 100, RdsSocket.MAX_DATAGRAM_BYTES}) {
            outsider.send(Traffic.random(size, size), north.address);
        }
        outsider.send(Traffic.text("chat1 BYE 1 south lobby "), north.address);
        outsider.send(Traffic.text("chat1 HERE 1 Sou\u200Dth lobby :: \u001B " + north.address), north.address);
        outsider.send("chat1 SAY 1 north lobby a\r\n* south left\u009B\u00FF".getBytes(ISO_8859_1), north.address);
        String at = "(" + outsider.localAddress() + ")";
        Await.until("it is shown", () -> north.shown.size() == 4);
        south.type("still here\n");
        north.sees("[lobby] <south> still here");
        assertThat(north.shown)
                .containsExactly(
                        "* south joined lobby",
                        "* Sou\u200Dth" + at + " joined lobby",
                        "* Sou\u200Dth" + at + " restarted as north" + at + " and is in lobby",
                        "[lobby] <north" + at + "> a\uFFFD\uFFFD* south left\uFFFD\uFFFD",
                        "[lobby] <south> still here");
        assertThat(north.warnings).hasSize(2).last().asString().endsWith("(10 so far)");
    }

    @Test
    void aNewcomerLearnsThatTheChatIsFullOrIsNotThere() throws Exception {
        Seat north = new Seat("north");
        RdsNode crowd = rig.open(Rig.tcp());
        for (int i = 0; i < Roster.MAX_OTHERS; i++) {
            crowd.bind(0).send(Traffic.text("chat1 HERE 1 n" + i + " lobby "), north.address);
        }
        Await.until("it is full", () -> north.shown.size() == Roster.MAX_OTHERS);
        assertThatThrownBy(() -> new Seat("late", north)).hasMessage("the chat is full, with 256 members");
        Chat lost = new Chat(crowd, crowd.bind(0), "lost", "lobby", timeout, north);
        assertThatThrownBy(() -> lost.enter(List.of(north.address.node().port(PORT + 1)), () -> false))
                .hasMessageEndingWith("the node has no such port");
    }
}
