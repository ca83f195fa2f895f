package io.rds4j.bench.endpoint;

import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import io.rds4j.RdsNode;
import java.io.IOException;
import java.net.InetSocketAddress;

/** Makes one connection with DiSNI's own calls. */
final class DisniHandshake {
    private static final int TIMEOUT_MILLIS = 60_000;
    private static final byte ENDLESS_RETRIES = 7;

    private final Setup setup;
    private final RdmaEventChannel events;
    private final RdmaCmId listener;

    DisniHandshake(Setup setup) throws IOException {
        this.setup = setup;
        // DiSNI ships no native library, and a node loads ours.
        RdsNode.builder()
                .address(setup.host() + "@0")
                .adapter(BareDisniEndpoint.DEVICE)
                .build()
                .close();
        events = RdmaEventChannel.createEventChannel();
        listener = events.createId(RdmaCm.RDMA_PS_TCP);
        listener.bindAddr(new InetSocketAddress(setup.host(), 0));
        listener.listen(1);
    }

    int port() throws IOException {
        return ((InetSocketAddress) listener.getSource()).getPort();
    }

    /** Returns an id that is ready for its queue pair. */
    RdmaCmId begin(int peerPort) throws IOException {
        if (setup.role() == Role.RESPONDER) {
            return expect(EventType.RDMA_CM_EVENT_CONNECT_REQUEST);
        }
        RdmaCmId id = events.createId(RdmaCm.RDMA_PS_TCP);
        id.resolveAddr(null, new InetSocketAddress(setup.host(), peerPort), TIMEOUT_MILLIS);
        expect(EventType.RDMA_CM_EVENT_ADDR_RESOLVED);
        id.resolveRoute(TIMEOUT_MILLIS);
        expect(EventType.RDMA_CM_EVENT_ROUTE_RESOLVED);
        return id;
    }

    void finish(RdmaCmId id) throws IOException {
        RdmaConnParam parameters = new RdmaConnParam();
        parameters.setRetry_count(ENDLESS_RETRIES);
        parameters.setRnr_retry_count(ENDLESS_RETRIES);
        if (setup.role() == Role.RESPONDER) {
            id.accept(parameters);
        } else {
            id.connect(parameters);
        }
        expect(EventType.RDMA_CM_EVENT_ESTABLISHED);
    }

    @SuppressWarnings("EnumOrdinal") // DiSNI gives an event's type only as a number.
    private RdmaCmId expect(EventType type) throws IOException {
        RdmaCmEvent event = events.getCmEvent(TIMEOUT_MILLIS);
        if (event == null || event.getEvent() != type.ordinal()) {
            throw new IOException("DiSNI did not report " + type);
        }
        event.ackEvent();
        return event.getConnIdPriv();
    }
}
