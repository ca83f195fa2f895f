package io.rds4j.trials.sim;

import io.rds4j.Delivery;
import io.rds4j.NodeAddress;
import io.rds4j.PeerEvent;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;

/**
 * Holds the nodes to "Who gets a datagram" in docs/delivery.md. It sees what each application would, which is
 * datagrams, receipts, events and {@code peers()}, and it knows where each address has really led.
 */
final class AddressRules {
    private final World world;
    private final Moves moves;
    private final List<Sent> all = new ArrayList<>();
    private final Map<Stream, Integer> lastArrived = new HashMap<>();

    private record Stream(Run from, NodeAddress to, Run receiver) {}

    /** A datagram, and what its sender knew as it sent it. */
    static final class Sent {
        int id;
        Run from;
        NodeAddress to;
        /** Who held the address, or null. */
        PeerStatus holder;

        Map<String, Run> met;
        Run receiver;
        Delivery outcome;

        @Override
        public String toString() {
            return "datagram " + id + " from " + from + " to " + to;
        }
    }

    AddressRules(World world, Moves moves) {
        this.world = world;
        this.moves = moves;
    }

    Sent next(Run from, NodeAddress to) {
        look(from);
        Sent sent = new Sent();
        sent.id = all.size();
        sent.from = from;
        sent.to = to;
        sent.holder = from.holders.get(to);
        sent.met = Map.copyOf(from.met);
        all.add(sent);
        return sent;
    }

    void onArrival(Run receiver, RdsAddress source, int id) {
        Sent sent = all.get(id);
        world.note("arrives", sent + ", at " + receiver);
        world.check(sent.receiver == null, () -> sent + " arrived twice");
        sent.receiver = receiver;
        Integer last = lastArrived.put(new Stream(sent.from, sent.to, receiver), id);
        world.check(last == null || last < id, () -> sent + " arrived after datagram " + last);
        checkReceiptIsTrue(sent);
        if (sent.from != receiver) {
            String wrong = whyWrong(sent, receiver);
            world.check(wrong == null, () -> sent + " reached the wrong node, " + receiver + ": " + wrong);
            checkSource(sent, receiver, source.node());
            receiver.met.merge(sent.from.name, sent.from, (one, other) -> one.number > other.number ? one : other);
        }
    }

    private String whyWrong(Sent sent, Run receiver) {
        NodeAddress to = sent.to;
        PeerStatus holder = sent.holder;
        boolean sameName = holder != null && holder.name().equals(receiver.name);
        if (holder != null && !sameName && holder.state() == PeerStatus.State.UP) {
            return "it was accepted while " + holder.name() + " was up";
        }
        if (isMadeUp(to)) {
            return sameName || holder == null ? null : "it is a reply to " + holder.name();
        }
        if (holder != null
                && !sameName
                && !to.isLiteral()
                && holder.address().equals(to)
                && !anyRun(receiver.name, run -> run.advertises(to))
                && !anyRun(holder.name(), run -> !run.advertises(to))) {
            return "the host name stays with " + holder.name();
        }
        Run known = sent.met.get(receiver.name);
        boolean entitled = anyRun(
                receiver.name,
                run -> (run.advertises(to) || run.reachableAt.contains(to)) && !hasMoved(run, known, to));
        return entitled ? null : "the address did not lead there, or its sender knew of the move";
    }

    private static boolean hasMoved(Run then, Run known, NodeAddress from) {
        return known != null
                && known.number > then.number
                && (!Objects.equals(known.advertised, then.advertised)
                        || (from.equals(Pod.addressOf(then.ip)) && !known.ip.equals(then.ip)));
    }

    /** A reply to the source must go to the sender, while that is up and no address has changed hands since. */
    private void checkSource(Sent sent, Run receiver, NodeAddress source) {
        world.check(
                isMadeUp(source) || sent.from.advertises(source), () -> sent + " came from the false source " + source);
        if (receiver.events.isEmpty()) {
            for (PeerStatus peer : receiver.node.peers()) {
                world.check(
                        !peer.name().equals(sent.from.name)
                                || peer.state() != PeerStatus.State.UP
                                || peer.addresses().contains(source),
                        () -> "a reply to " + sent + " at " + source + " would reach the wrong node: " + peer);
            }
        }
    }

    void onReceipt(Sent sent, Delivery outcome) {
        world.note("receipt " + outcome, sent);
        sent.outcome = outcome;
        checkReceiptIsTrue(sent);
    }

    private void checkReceiptIsTrue(Sent sent) {
        Delivery outcome = sent.outcome;
        world.check(
                sent.receiver == null
                        || outcome == null
                        || outcome == Delivery.DELIVERED
                        || outcome == Delivery.UNKNOWN,
                () -> sent + " arrived, and was reported as " + outcome);
    }

    /** Reads a run's events and peers, and checks each address that has changed hands. */
    void look(Run run) {
        Map<NodeAddress, PeerStatus> holders = new HashMap<>();
        Map<String, PeerStatus> peers = new HashMap<>();
        for (PeerStatus peer : run.node.peers()) {
            if (peer.state() != PeerStatus.State.CONNECTING) {
                peers.put(peer.name(), peer);
            }
            for (NodeAddress address : peer.addresses()) {
                world.check(holders.put(address, peer) == null, () -> run + " shows two holders of " + address);
            }
        }
        run.holders.forEach((address, before) -> {
            PeerStatus now = holders.get(address);
            if (now != null && !now.name().equals(before.name()) && peers.containsKey(before.name())) {
                checkHandOver(run, address, before, now);
            }
        });
        for (PeerEvent event : run.events) {
            world.note("hears " + event.kind(), run + " of " + event.peer().name() + " " + event.address());
            if (event.kind() == PeerEvent.Kind.UP) {
                world.check(run.reportedUp.add(event.peer().name()), () -> run + " heard twice: " + event);
            } else if (event.kind() == PeerEvent.Kind.DOWN) {
                run.reportedUp.remove(event.peer().name());
            }
        }
        run.events.clear();
        run.holders = holders;
    }

    private void checkHandOver(Run run, NodeAddress address, PeerStatus before, PeerStatus now) {
        String what = run + " gave " + address + " from " + before.name() + " to " + now.name();
        world.check(
                heard(run, PeerEvent.Kind.ADDRESS_LOST, before) && heard(run, PeerEvent.Kind.ADDRESS_GAINED, now),
                () -> what + ", and its listeners were not told");
        boolean moved = heard(run, PeerEvent.Kind.RESTARTED, before);
        boolean down = !run.reportedUp.contains(before.name()) || heard(run, PeerEvent.Kind.DOWN, before);
        boolean claimed = anyRun(now.name(), other -> other.advertises(address));
        boolean answered = isItself(run, now) || anyRun(now.name(), other -> other.reachableAt.contains(address));
        boolean reserved = !address.isLiteral()
                && run.met.values().stream()
                        .anyMatch(other -> other.advertises(address)
                                && run.reportedUp.contains(other.name)
                                && moves.pods.stream().anyMatch(pod -> pod.run == other && pod.isActive())
                                && !other.name.equals(before.name()));
        world.check(!reserved || claimed, () -> what + ", the wrong node, as another advertises that host name");
        boolean alias = !before.address().equals(address);
        world.check(
                moved || down || (alias && (claimed || !address.isLiteral())),
                () -> what + ", the wrong node, as the holder was up");
        world.check(
                answered || (claimed && (moved || !address.isLiteral())),
                () -> what + ", the wrong node, on a claim alone");
    }

    /** A node that dials itself by an alias lists the two ends of that link. */
    private static boolean isItself(Run run, PeerStatus peer) {
        return peer.name().startsWith(run.name + " (");
    }

    private static boolean heard(Run run, PeerEvent.Kind kind, PeerStatus peer) {
        return run.events.stream()
                .anyMatch(event -> event.kind() == kind && event.peer().name().equals(peer.name()));
    }

    private boolean anyRun(String name, Predicate<Run> test) {
        return moves.runs.stream().anyMatch(run -> run.name.equals(name) && test.test(run));
    }

    private static boolean isMadeUp(NodeAddress address) {
        return address.host().endsWith(".rds4j.invalid");
    }

    /** Runs once every node has ended, when all that was delivered has been read. */
    void atTheEnd() {
        for (Sent sent : all) {
            world.check(sent.outcome != null, () -> sent + " never got its receipt");
            world.check(
                    sent.outcome != Delivery.DELIVERED || sent.receiver != null,
                    () -> sent + " was reported as delivered, and never arrived");
        }
    }
}
