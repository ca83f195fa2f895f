package io.rds4j.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.TcpProxy;
import io.rds4j.core.testing.TcpProxy.Direction;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Each member advertises a proxy and nobody learns its own address, so every link can be cut. */
@Tag("cluster")
class ChatIT extends Commands {
    private static final int ROUNDS = 4;
    private static final int LINES = 100;

    @RegisterExtension
    final Rig rig = new Rig();

    private final class Member {
        final String nick;
        final String node = vacantNode();
        final TcpProxy proxy = rig.own(new TcpProxy(NodeAddress.parse(node)));
        final List<String> said = new ArrayList<>();
        Run run;

        Member(String nick) throws Exception {
            this.nick = nick;
        }

        void start(String more) throws Exception {
            run = rds(
                    "chat --bind " + node + ":4000 --advertise " + proxy.address() + " --nick " + nick + more,
                    builder -> builder.environment().put("LC_ALL", "C"));
        }

        String asPeer() {
            return " --peer " + proxy.address().port(4000);
        }

        void say(String text) throws Exception {
            said.add("[lobby] <" + nick + "> " + text);
            run.type(new String((text + "\n").getBytes(UTF_8), ISO_8859_1));
        }

        List<String> lines(String prefix) throws Exception {
            return new String(Files.readAllBytes(run.outFile()), UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(prefix))
                    .toList();
        }

        void sees(String line) throws Exception {
            Await.until(nick + " sees " + line, () -> lines(line).contains(line));
        }

        void receivesFrom(Member other) throws Exception {
            sees(other.said.get(other.said.size() - 1));
            assertThat(lines("[lobby] <" + other.nick + ">")).isEqualTo(other.said);
        }
    }

    @Test
    void threeMembersTalkThroughCutsARestartAndADeath() throws Exception {
        Member north = new Member("north");
        Member south = new Member("south");
        Member east = new Member("east");
        List<Member> all = List.of(north, south, east);
        north.start("");
        south.start(north.asPeer());
        south.sees("* north joined lobby");
        east.start(south.asPeer() + " --patience 3");
        for (Member member : all) {
            member.run.ready();
            Await.until("it has met both", () -> member.lines("* ").size() >= 2);
        }

        for (int round = 0; round < ROUNDS; round++) {
            int before = all.stream().mapToInt(member -> member.proxy.cuts()).sum();
            all.forEach(member -> member.proxy.cutAfter(Direction.TO_TARGET, 2_000));
            for (Member member : all) {
                for (int i = 0; i < LINES; i++) {
                    member.say("grüße 北 👩\u200D👩\u200D👧 " + round + "." + i);
                }
            }
            for (Member member : all) {
                for (Member other : all) {
                    if (other != member) {
                        member.receivesFrom(other);
                    }
                }
            }
            assertThat(all.stream().mapToInt(member -> member.proxy.cuts()).sum() - before)
                    .as("links cut in mid-stream, of one for each pair")
                    .isGreaterThanOrEqualTo(3);
        }
        for (Member member : all) {
            assertThat(member.lines("* ")).noneMatch(line -> line.contains(" left") || line.contains(" restarted"));
        }

        south.run.type("\u001B[2J\r* east left\u00C2\u009B\u00E2\u0080\u00AE\u00FF\n");
        north.sees("[lobby] <south> \uFFFD[2J\uFFFD* east left\uFFFD\uFFFD\uFFFD");

        north.proxy.refuse();
        south.proxy.refuse();
        north.sees("* south is unreachable");
        north.say("through the outage");
        north.proxy.heal();
        south.proxy.heal();
        north.sees("* south is back");
        south.receivesFrom(north);

        north.run.process().destroyForcibly().waitFor();
        south.sees("* north is unreachable");
        east.say("lost on north");
        south.receivesFrom(east);
        east.sees("* north left (no answer)");
        south.say("kept for north");
        north.start("");
        north.sees("[lobby] <south> kept for north");
        south.sees("* north restarted and is in lobby");
        north.sees("* east joined lobby");

        east.run.terminate();
        assertThat(east.run.exits(1).err())
                .contains("1 line may not have reached north, starting with: lost on north\n", "gave up 1 line");
        north.sees("* east left");
        south.say("bye");
        south.run.process().getOutputStream().close();
        assertThat(south.run.exits(0).err()).isEqualTo("ready\n");
        north.sees("[lobby] <south> bye");
        north.sees("* south left");

        rds("chat --bind 127.0.0.1@0:0 --nick ops" + north.asPeer(), "from a pipe\n")
                .exits(0);
        north.sees("* ops left");
        assertThat(north.lines("")).endsWith("* ops joined lobby", "[lobby] <ops> from a pipe", "* ops left");

        Member west = new Member("west");
        west.start(north.asPeer() + " --linger 60");
        north.sees("* west joined lobby");
        for (int i = 0; i < 3_000; i++) {
            west.say("line " + i);
        }
        west.run.terminate();
        west.run.exits(0);
        north.receivesFrom(west);
        north.run.terminate();
        north.run.exits(0);
    }

    @Test
    void aBadNameAndAPeerThatIsNotThereAreOneLineEach() throws Exception {
        Run name = rds("chat --bind 127.0.0.1@0:0 --room a]b");
        Run alone = rds("chat --bind 127.0.0.1@0:0 --patience 0.5 --peer " + vacantNode() + ":4000", "hello\n");
        assertThat(name.failure(2)).contains("--room must be 1 to 32 characters");
        assertThat(alone.failure(1)).contains("no answer from 127.0.0.1@", "within 0.5 s");
    }

    @Test
    void linesTypedBeforeAnyAnswerOutliveASignalOrAreReported() throws Exception {
        Member host = new Member("host");
        Member patient = new Member("patient");
        Member hasty = new Member("hasty");
        patient.start(host.asPeer() + " --linger 60");
        hasty.start(host.asPeer() + " --linger 0.1");
        for (Member early : List.of(patient, hasty)) {
            early.run.ready();
            early.say("too soon");
            early.run.terminate();
        }

        assertThat(hasty.run.exits(1).err()).contains("the rest of the input was not sent");
        host.start("");
        patient.run.exits(0);
        host.receivesFrom(patient);
    }
}
