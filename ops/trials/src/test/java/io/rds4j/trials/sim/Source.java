package io.rds4j.trials.sim;

import io.rds4j.ControlMessage;
import io.rds4j.IncomingMessage;
import io.rds4j.RdsException;
import io.rds4j.RdsSelector;
import io.rds4j.RdsSocket;
import io.rds4j.SendStatus;
import io.rds4j.SendSummary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A {@link Party}'s sending socket. It tries a refused send again only when it is told to, so a lost wake-up stops a feed. */
final class Source {
    final Party party;
    final RdsSocket socket;
    final int path;
    final List<Feed> feeds = new ArrayList<>();

    /** Null until it begins to close. */
    CompletableFuture<SendSummary> closing;

    private final World world;
    private final boolean monitored;
    private boolean notified;

    Source(World world, Party party) throws RdsException {
        this.world = world;
        this.party = party;
        socket = party.node.bind(100 + party.sources.size());
        socket.setSendTimeout(Duration.ZERO);
        socket.setSendLimit(256 << 10 << world.random.nextInt(6));
        path = world.random.nextInt(3);
        socket.setPath(path);
        monitored = notified = world.random.nextBoolean();
        socket.setCongestionMonitor(monitored);
    }

    /** Returns whether it had anything to do. */
    boolean act() throws RdsException {
        if (closing != null) {
            return false;
        }
        boolean acted = notified;
        if (notified) {
            takeNotifications();
        }
        boolean refused = false;
        for (Feed feed : feeds) {
            if (feed.waitsFor == Feed.Wait.NOTHING && feed.unsent > 0) {
                acted = true;
                SendStatus status = feed.sendUntilRefused();
                if (status == SendStatus.CONGESTED && monitored) {
                    feed.waitsFor = Feed.Wait.CONGESTION_UPDATE;
                } else if (status != SendStatus.QUEUED) {
                    feed.waitsFor = Feed.Wait.WRITE_READINESS;
                    refused = true;
                }
            }
        }
        if (refused) {
            socket.onReady(
                    RdsSelector.Interest.WRITE, () -> feeds.forEach(feed -> feed.wake(Feed.Wait.WRITE_READINESS)));
        }
        return acted;
    }

    private void takeNotifications() throws RdsException {
        notified = false;
        IncomingMessage next = new IncomingMessage().timeout(Duration.ZERO);
        while (socket.recvmsg(next)) {
            for (ControlMessage.Incoming control : next.controls()) {
                feeds.stream()
                        .filter(feed -> control.equals(new ControlMessage.CongestionUpdate(feed.to.address)))
                        .forEach(feed -> feed.wake(Feed.Wait.CONGESTION_UPDATE));
            }
        }
        socket.onReady(RdsSelector.Interest.READ, () -> notified = true);
    }

    void closeAsync() {
        world.note("closes without waiting", this);
        feeds.forEach(feed -> feed.unsent = 0);
        closing = socket.closeAsync();
    }

    @Override
    public String toString() {
        return party + ":" + socket.localAddress().port();
    }
}
