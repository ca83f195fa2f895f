package io.rds4j.ib.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.ib.adapter.FakeProvider.FakeDevice;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.verbs.AsyncEvent;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DeviceEventsTest extends TransportFixture {
    private static final int QUEUE_LENGTH = 1024;

    @ParameterizedTest
    @EnumSource(names = {"PORT_DOWN", "ADDRESS_CHANGED", "DEVICE_REMOVED"})
    void anEventOfTheDeviceEndsEveryLinkAfterWhatHasArrived(AsyncEvent.Type type) throws IOException {
        Peer open = connect();
        Peer dialling = dial();
        FakeEndpoint accepting = verbs.request(REMOTE, 18634, PrivateData.request(REMOTE, LOCAL, 0));
        settle();
        open.wire().arrive(Frames.frame(1, 10));
        device().raise(type);
        settle();
        assertThat(open.core().calls).containsExactly("frame", "end", "closed");
        assertThat(open.core().cause).hasMessage("the fake says " + type);
        assertThat(dialling.core().calls).containsExactly("closed");
        assertThat(accepting.closed).isTrue();
    }

    @ParameterizedTest
    @EnumSource(names = {"QUEUE_PAIR_ERROR", "COMPLETION_QUEUE_ERROR"})
    void anErrorOfAQueueEndsOnlyItsLink(AsyncEvent.Type type) throws IOException {
        Peer bystander = connect();
        Peer victim = connect();
        device().raise(
                        type,
                        verbs,
                        type == AsyncEvent.Type.QUEUE_PAIR_ERROR ? victim.wire() : victim.wire().completions);
        settle();
        assertThat(victim.core().calls).containsExactly("closed");
        assertThat(victim.core().cause).hasMessage("the fake says " + type);
        assertThat(bystander.core().calls).isEmpty();
    }

    @Test
    void aPortThatComesUpEndsNothing() throws IOException {
        Peer peer = connect();
        device().raise(AsyncEvent.Type.PORT_ACTIVE);
        settle();
        assertThat(peer.core().calls).isEmpty();
    }

    @Test
    void dialsFailAtOnceWhileThePortIsDownAndWorkAgainWithNoEvent() throws IOException {
        connect();
        device().portActive = false;
        device().raise(AsyncEvent.Type.PORT_DOWN);
        settle();
        assertThatThrownBy(this::dial).hasMessage("port 1 of RDMA device fake0 is down");
        device().portActive = true;
        connect();
    }

    @Test
    void aPortThatWasDownFromTheStartIsNoticed() {
        device().portActive = false;
        assertThatThrownBy(this::dial).hasMessageContaining("is down");
    }

    @Test
    void dialsWorkAfterTheAddressesChange() throws IOException {
        device().raise(AsyncEvent.Type.ADDRESS_CHANGED);
        settle();
        connect();
        assertThat(loops.whyLost).isNull();
    }

    @Test
    void anotherAddressOnThePortEndsNothing() throws IOException {
        Peer peer = connect();
        device().raise(AsyncEvent.Type.GIDS_CHANGED);
        settle();
        assertThat(peer.core().calls).isEmpty();
    }

    @ParameterizedTest
    @EnumSource(names = {"GIDS_CHANGED", "ADDRESS_CHANGED"})
    void aDeviceThatLostOurAddressIsGivenUp(AsyncEvent.Type type) {
        device().hasAddress = false;
        device().raise(type);
        settle();
        assertThat(loops.whyLost).isEqualTo("RDMA device fake0 no longer has the address 10.0.0.1");
    }

    @Test
    void aRemovedDeviceRefusesDialsAndIsSpentOnceItsLinksAreClosed() throws IOException {
        Peer peer = connect();
        device().raise(AsyncEvent.Type.DEVICE_REMOVED);
        settle();
        assertThatThrownBy(this::dial).hasMessage("the fake says DEVICE_REMOVED");
        assertThat(loops.whyLost).isNull();
        peer.core().link.close(false);
        settle();
        assertThat(loops.whyLost).isNotNull();
    }

    @Test
    void lostEventsEndEveryLink() throws IOException {
        Peer peer = connect();
        fillTheQueue();
        device().raise(AsyncEvent.Type.QUEUE_PAIR_ERROR, verbs, peer.wire());
        settle();
        assertThat(peer.core().cause).hasMessage("1 events of RDMA device fake0 were lost");
        connect();
    }

    @Test
    void aRemovalIsNoticedEvenIfItsEventIsLost() {
        fillTheQueue();
        device().raise(AsyncEvent.Type.DEVICE_REMOVED);
        settle();
        assertThat(loops.whyLost).contains("was removed");
    }

    private void fillTheQueue() {
        for (int i = 0; i < QUEUE_LENGTH; i++) {
            device().raise(AsyncEvent.Type.QUEUE_PAIR_ERROR, verbs, "one that is closed");
        }
    }

    private FakeDevice device() {
        return provider.open.get(0);
    }
}
