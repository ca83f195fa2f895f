package io.rds4j.cli.stress;

import io.rds4j.NodeAddress;
import io.rds4j.PeerStatus;
import io.rds4j.RdsAddress;
import io.rds4j.RdsNode;
import io.rds4j.TransportKind;
import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.StressException;
import io.rds4j.cli.stress.wire.StressHeader;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The other side's node. The options block has no field for a node port, so the passive side learns that from the first
 * message, and sends nothing until then.
 */
final class Peer {
    private final RdsNode node;
    private final StressSide side;
    private final RdsAddress[] tasks;
    private NodeAddress address;
    private long messages;

    Peer(RdsNode node, StressSide side, int nodePort) {
        this.node = node;
        this.side = side;
        tasks = new RdsAddress[side.options().get(Field.TASKS)];
        address = new NodeAddress(StressHeader.dotted(side.peerAddress()), nodePort);
        nameTasks();
    }

    NodeAddress address() {
        return address;
    }

    RdsAddress task(int index) {
        return tasks[index];
    }

    /** Returns how many messages have come from it. */
    long messages() {
        return messages;
    }

    /** Returns the index of the remote task that a message came from. */
    int taskOf(RdsAddress source) throws StressException {
        if (messages == 0 && source.node().host().equals(address.host())) {
            address = source.node();
            nameTasks();
            checkRdma();
        }
        int index = source.port() - side.port(0);
        if (index < 0 || index >= tasks.length || !source.node().equals(address)) {
            throw new StressException("a message's source is " + source + ", expected " + address + " and a port from "
                    + side.port(0) + " to " + side.port(tasks.length - 1));
        }
        messages++;
        return index;
    }

    boolean isKernel() {
        return statuses().anyMatch(PeerStatus::isKernel);
    }

    /** Creates a failure that includes the last link error, if the peer is not connected. */
    StressException failure(String problem) {
        return new StressException(problem
                + statuses()
                        .filter(status -> status.transport().isEmpty())
                        .flatMap(status -> status.lastFailure().stream())
                        .map(cause -> ": " + cause)
                        .findFirst()
                        .orElse(""));
    }

    private void checkRdma() throws StressException {
        if (side.options().has(Field.RDMA_BYTES)
                && statuses()
                        .anyMatch(status ->
                                status.isKernel() && status.transport().equals(Optional.of(TransportKind.TCP)))) {
            throw new StressException("-D needs the RDMA transport, since " + address + " is a Linux kernel");
        }
    }

    private Stream<PeerStatus> statuses() {
        return node.peers().stream()
                .filter(status -> Stream.concat(Stream.of(status.address()), status.addresses().stream())
                        .anyMatch(held -> held.host().equals(address.host())));
    }

    private void nameTasks() {
        for (int i = 0; i < tasks.length; i++) {
            tasks[i] = address.port(side.port(i));
        }
    }
}
