package io.rds4j.core.peer;

import io.rds4j.core.concurrent.WorkQueue;
import io.rds4j.core.dialect.Dialect;
import io.rds4j.core.dialect.LaneEvents;
import io.rds4j.core.dialect.LaneParts;
import io.rds4j.core.identity.PeerHello;
import io.rds4j.core.identity.Policy;
import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.loop.LoadBalancer;
import io.rds4j.core.loop.LoopTask;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.LaneId;
import io.rds4j.spi.Secret;
import java.io.IOException;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A lane's current link, as the control plane sees it. The link's loop never takes the control lock, so it records
 * events here, under its own lock, and the control thread acts on them. Recording the link's end allocates nothing.
 */
final class LaneLink implements LaneEvents, LoadBalancer.Movable {
    final Link link;
    final Dialect dialect;
    final boolean dialledByUs;

    /** The cluster secret that the peer proved, if it had to. */
    @Nullable
    Secret secret;

    private final Lane lane;
    private final IoLoop control;
    private final WorkQueue.Work handleEvents;
    private final LoopTask heartbeat;
    private long trafficSeen;

    // Guarded by the lock of the lane's loop.
    private boolean ended;
    private boolean silent;
    private boolean goodbye;
    private boolean goodbyeConfirmed;
    private final Set<LaneId> openRequests = new LinkedHashSet<>(0);
    private @Nullable IOException closedBy;
    private @Nullable String givenUpFor;

    private volatile @Nullable Throwable sendFailure;

    LaneLink(Lane lane, Link link, boolean dialledByUs, PeerHello hello) {
        this.lane = lane;
        this.link = link;
        this.dialledByUs = dialledByUs;
        Connection peer = lane.connection;
        control = peer.context.control();
        handleEvents = control.newWork(() -> lane.withLink(unused -> handleEvents()));
        LaneParts parts = new LaneParts(
                peer.context.resources(),
                lane.id,
                lane.queue,
                lane.receiveState(),
                peer.endpoint.ports,
                peer.valve,
                peer.pongs,
                this);
        dialect = peer.rules.newDialect(peer, link, parts, hello);
        heartbeat = new LoopTask(control) {
            @Override
            protected boolean run() {
                if (!ended && !silent && dialect.checkSilence(Policy.SILENT_HEARTBEATS, lane.silenceFactor)) {
                    silent = true;
                    post();
                }
                return true;
            }
        };
    }

    /** Sends a heartbeat and checks for silence. A busy loop does that itself, so the control thread never waits. */
    void onHeartbeat() {
        heartbeat.runOrSchedule();
    }

    @Override
    public long takeTraffic() {
        long before = trafficSeen;
        trafficSeen = dialect.traffic();
        return trafficSeen - before;
    }

    @Override
    public boolean moveTo(IoLoop loop) {
        boolean moved = lane.queue.moveTo(loop, () -> link.moveTo(loop));
        if (moved) {
            heartbeat.setLoop(loop);
            dialect.onMoved();
        }
        return moved;
    }

    /** Closes the link, and leaves the lane on the control loop. Under the control lock and the loop's. */
    void close(boolean graceful) {
        ended = true;
        lane.queue.detach();
        link.close(graceful);
        dialect.close();
        lane.queue.moveTo(control, () -> true);
    }

    @Override
    public void onGoodbye() {
        goodbye = true;
        post();
    }

    @Override
    public void onGoodbyeConfirmed() {
        goodbyeConfirmed = true;
        post();
    }

    @Override
    public void onOpenRequest(LaneId id) {
        if (id.exists() && openRequests.size() < Lanes.MOST) {
            openRequests.add(id);
            post();
        }
    }

    @Override
    public void onClosed(IOException cause) {
        closedBy = closedBy == null ? cause : closedBy;
        post();
    }

    @Override
    public void onGivenUp(String reason) {
        givenUpFor = reason;
        post();
    }

    @Override
    public void onSendFailed(Throwable failure) {
        sendFailure = failure;
        handleEvents.queue();
    }

    private void post() {
        if (control.lock().isHeldByCurrentThread()) {
            handleEvents();
        } else {
            handleEvents.queue();
        }
    }

    /** Handles the recorded events, with the link's end last. Under the control lock and the loop's. */
    private void handleEvents() {
        if (!isCurrent()) {
            return;
        }
        Connection peer = lane.connection;
        if (goodbye) {
            goodbye = false;
            lane.onGoodbye();
            dialect.confirmGoodbye(); // Last, so we treat the peer as gone by the time its close returns.
        }
        if (goodbyeConfirmed) {
            goodbyeConfirmed = false;
            lane.onGoodbyeConfirmed();
        }
        for (LaneId id : openRequests) {
            if (peer.lanes.hasRoomFor(id)) {
                peer.lanes.findOrAdd(id).dialer.onAsked();
            }
        }
        openRequests.clear();
        Throwable unsent = sendFailure;
        if (unsent != null) {
            sendFailure = null;
            peer.endpoint.manager.error("Sending to " + peer.name() + " failed", unsent);
            dialect.reset();
        }
        if (isCurrent() && closedBy != null) {
            lane.onLinkFailed(Handshake.describe(closedBy), peer.endpoint.manager.report(link, closedBy));
        } else if (isCurrent() && givenUpFor != null) {
            lane.onLinkFailed(givenUpFor, false);
        } else if (isCurrent() && silent) {
            silent = false;
            lane.silenceFactor = dialect.nextSilenceFactor(lane.silenceFactor);
            lane.dropLink("the peer has fallen silent");
            peer.reportIfDown();
        }
    }

    private boolean isCurrent() {
        return equals(lane.current());
    }
}
