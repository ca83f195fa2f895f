package io.rds4j.lab.guest;

import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvCompChannel;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.RdmaCm;
import com.ibm.disni.verbs.RdmaCmEvent;
import com.ibm.disni.verbs.RdmaCmEvent.EventType;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.RdmaConnParam;
import com.ibm.disni.verbs.RdmaEventChannel;
import io.rds4j.core.testing.Await;
import io.rds4j.ib.disni.DisniProvider;
import io.rds4j.ib.verbs.DeviceQuery;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Our libdisni is the only one that a JVM can have, so it must also serve a program that calls DiSNI directly. */
class PlainDisniSuite {
    private static final int TIMEOUT_MILLIS = (int) Await.TIMEOUT.toMillis();

    @Test
    void connectsAndWritesWithDisnisOwnCalls() throws Exception {
        InetSocketAddress address =
                new InetSocketAddress(InetAddress.getByName(System.getProperty("lab.address")), 7471);
        new DisniProvider()
                .open(new DeviceQuery(null, 0, address.getAddress(), 0), event -> {})
                .close();

        RdmaEventChannel serverEvents = RdmaEventChannel.createEventChannel();
        RdmaCmId listener = serverEvents.createId(RdmaCm.RDMA_PS_TCP);
        listener.bindAddr(address);
        listener.listen(1);
        assertThat(listener.getSource()).isEqualTo(address);
        IbvPd domain = listener.getVerbs().allocPd();
        IbvCompChannel channel = listener.getVerbs().createCompChannel();
        IbvCQ queue = listener.getVerbs().createCQ(channel, 8, 0);

        RdmaEventChannel clientEvents = RdmaEventChannel.createEventChannel();
        RdmaCmId client = clientEvents.createId(RdmaCm.RDMA_PS_TCP);
        client.resolveAddr(null, address, TIMEOUT_MILLIS);
        expect(clientEvents, EventType.RDMA_CM_EVENT_ADDR_RESOLVED);
        client.resolveRoute(TIMEOUT_MILLIS);
        expect(clientEvents, EventType.RDMA_CM_EVENT_ROUTE_RESOLVED);
        IbvQP queuePair = createQueuePair(client, domain, queue);
        client.connect(new RdmaConnParam());
        RdmaCmId server = expect(serverEvents, EventType.RDMA_CM_EVENT_CONNECT_REQUEST);
        createQueuePair(server, domain, queue);
        server.accept(new RdmaConnParam());
        expect(clientEvents, EventType.RDMA_CM_EVENT_ESTABLISHED);
        assertThat(client.getDestination()).isEqualTo(address);

        ByteBuffer memory = ByteBuffer.allocateDirect(16).putLong(0, 42);
        IbvMr region = domain.regMr(memory, IbvMr.IBV_ACCESS_LOCAL_WRITE | IbvMr.IBV_ACCESS_REMOTE_WRITE)
                .execute()
                .getMr();
        queue.reqNotification(false).execute();
        queuePair.postSend(List.of(copyFirstWordToSecond(region)), null).execute();
        assertThat(channel.getCqEvent(queue, TIMEOUT_MILLIS)).isTrue();
        queue.ackEvents(1);
        assertThat(memory.getLong(8)).isEqualTo(42);

        region.deregMr().execute();
        client.destroyEp();
        server.destroyEp();
        assertThat(List.of(queue.destroyCQ(), channel.destroyCompChannel(), domain.deallocPd(), listener.destroyId()))
                .containsOnly(0);
        clientEvents.destroyEventChannel();
        serverEvents.destroyEventChannel();
    }

    @SuppressWarnings("EnumOrdinal") // DiSNI gives an event's type only as a number.
    private static RdmaCmId expect(RdmaEventChannel channel, EventType type) throws IOException {
        RdmaCmEvent event = channel.getCmEvent(TIMEOUT_MILLIS);
        assertThat(EventType.values()[event.getEvent()]).isEqualTo(type);
        event.ackEvent();
        return event.getConnIdPriv();
    }

    private static IbvQP createQueuePair(RdmaCmId id, IbvPd domain, IbvCQ queue) throws IOException {
        IbvQPInitAttr attributes = new IbvQPInitAttr();
        attributes.setQp_type(IbvQP.IBV_QPT_RC);
        attributes.setSend_cq(queue);
        attributes.setRecv_cq(queue);
        attributes.cap().setMax_send_wr(1);
        attributes.cap().setMax_recv_wr(1);
        return id.createQP(domain, attributes);
    }

    private static IbvSendWR copyFirstWordToSecond(IbvMr region) {
        IbvSge source = new IbvSge();
        source.setAddr(region.getAddr());
        source.setLength(Long.BYTES);
        source.setLkey(region.getLkey());
        IbvSendWR write = new IbvSendWR();
        write.setOpcode(IbvSendWR.IBV_WR_RDMA_WRITE);
        write.setSend_flags(IbvSendWR.IBV_SEND_SIGNALED);
        write.getSg_list().add(source);
        write.setNum_sge(1);
        write.getRdma().setRemote_addr(region.getAddr() + Long.BYTES);
        write.getRdma().setRkey(region.getRkey());
        return write;
    }
}
