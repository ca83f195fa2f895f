package io.rds4j.bench.endpoint;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvMr;
import com.ibm.disni.verbs.IbvPd;
import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvQPInitAttr;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.RdmaCmId;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCPostRecv;
import com.ibm.disni.verbs.SVCPostSend;
import io.rds4j.ib.verbs.support.RnrDelay;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A bare DiSNI loop: one SEND for each message from a ring of registered slots, with one in sixteen signalled, small ones inline, prepared
 * calls and a polled queue. It has no acks of its own and no recovery.
 */
final class BareDisniEndpoint implements Endpoint {
    static final String DEVICE = "rxe0";

    private static final int SEND_SLOTS = 64;
    private static final int RECEIVE_SLOTS = 256;
    private static final int SIGNAL_EVERY = 16;
    private static final int RNR_MICROS = 320;
    private static final int SEND_ID = -1;

    private final Sink sink;
    private final DisniHandshake handshake;
    private final ByteBuffer memory = ByteBuffer.allocateDirect((RECEIVE_SLOTS + SEND_SLOTS) * LARGE_BYTES);
    private final SVCPostSend[] sends = new SVCPostSend[SEND_SLOTS];
    private final SVCPostRecv[] receives = new SVCPostRecv[RECEIVE_SLOTS];
    private final IbvWC[] completions = new IbvWC[2 * SIGNAL_EVERY];
    private @Nullable SVCPollCq poll;
    private int polled;
    private int taken;
    private long sent;
    private long completed;
    private long posts;
    private long polls;

    BareDisniEndpoint(Setup setup) throws IOException {
        sink = setup.sink();
        handshake = new DisniHandshake(setup);
        Arrays.setAll(completions, unused -> new IbvWC());
    }

    @Override
    public String ports() throws IOException {
        return Integer.toString(handshake.port());
    }

    @Override
    public void connect(String peerPorts) throws IOException {
        RdmaCmId id = handshake.begin(Integer.parseInt(peerPorts));
        IbvPd domain = id.getVerbs().allocPd();
        IbvCQ queue = id.getVerbs().createCQ(id.getVerbs().createCompChannel(), SEND_SLOTS + RECEIVE_SLOTS, 0);
        poll = queue.poll(completions, completions.length);
        IbvQPInitAttr attributes = new IbvQPInitAttr();
        attributes.setQp_type(IbvQP.IBV_QPT_RC);
        attributes.setSend_cq(queue);
        attributes.setRecv_cq(queue);
        attributes.cap().setMax_send_wr(SEND_SLOTS);
        attributes.cap().setMax_recv_wr(RECEIVE_SLOTS);
        attributes.cap().setMax_inline_data(SMALL_BYTES);
        IbvQP queuePair = id.createQP(domain, attributes);
        prepare(
                queuePair,
                domain.regMr(memory, IbvMr.IBV_ACCESS_LOCAL_WRITE).execute().getMr());
        handshake.finish(id);
        shortenRnrDelay(queuePair);
    }

    /** By default one overrun costs 655 ms. DiSNI has no call for this, so it borrows the one that rds4j uses. */
    private static void shortenRnrDelay(IbvQP queuePair) throws IOException {
        try {
            Class<?> natives = Class.forName("io.rds4j.ib.disni.jni.Natives");
            Method handle = natives.getDeclaredMethod("handle", Object.class);
            Method setTimer = natives.getDeclaredMethod("setRnrTimer", long.class, int.class);
            Method.setAccessible(new Method[] {handle, setTimer}, true);
            setTimer.invoke(null, handle.invoke(null, queuePair), RnrDelay.code(RNR_MICROS));
        } catch (ReflectiveOperationException failure) {
            throw new IOException("cannot set the RNR timer", failure);
        }
    }

    @SuppressWarnings("JdkObsolete") // DiSNI takes no other list.
    private void prepare(IbvQP queuePair, IbvMr region) throws IOException {
        for (int i = 0; i < RECEIVE_SLOTS; i++) {
            IbvRecvWR request = new IbvRecvWR();
            request.setWr_id(i);
            request.setSg_list(new LinkedList<>(List.of(slot(region, i))));
            receives[i] = queuePair.postRecv(List.of(request), null).execute();
        }
        for (int i = 0; i < SEND_SLOTS; i++) {
            IbvSendWR request = new IbvSendWR();
            request.setWr_id(SEND_ID);
            request.setOpcode(IbvSendWR.IBV_WR_SEND);
            request.getSg_list().add(slot(region, RECEIVE_SLOTS + i));
            request.setNum_sge(1);
            sends[i] = queuePair.postSend(List.of(request), null);
        }
    }

    private static IbvSge slot(IbvMr region, int index) {
        IbvSge slot = new IbvSge();
        slot.setAddr(region.getAddr() + (long) index * LARGE_BYTES);
        slot.setLength(LARGE_BYTES);
        slot.setLkey(region.getLkey());
        return slot;
    }

    @Override
    public void send(ByteBuffer message) throws IOException {
        while (sent - completed == SEND_SLOTS) {
            if (nextCompletion().getWr_id() != SEND_ID) {
                throw new IOException("both ends sent at once");
            }
        }
        int slot = (int) (sent++ % SEND_SLOTS);
        memory.put((RECEIVE_SLOTS + slot) * LARGE_BYTES, message, message.position(), message.remaining());
        sends[slot].getWrMod(0).getSgeMod(0).setLength(message.remaining());
        sends[slot]
                .getWrMod(0)
                .setSend_flags((sent % SIGNAL_EVERY == 0 ? IbvSendWR.IBV_SEND_SIGNALED : 0)
                        | (message.remaining() <= SMALL_BYTES ? IbvSendWR.IBV_SEND_INLINE : 0));
        sends[slot].execute();
        posts++;
    }

    @Override
    public boolean receive() throws IOException {
        IbvWC completion;
        do {
            completion = nextCompletion();
        } while (completion.getWr_id() == SEND_ID);
        int slot = (int) completion.getWr_id();
        int length = completion.getByte_len();
        ByteBuffer message =
                sink.emptyBuffer().put(0, memory, slot * LARGE_BYTES, length).position(length);
        receives[slot].execute();
        posts++;
        return sink.take(message, this);
    }

    @SuppressWarnings("ThreadPriorityCheck") // Soft-RoCE does its work on this core.
    private IbvWC nextCompletion() throws IOException {
        while (taken == polled) {
            taken = 0;
            polled = Objects.requireNonNull(poll).execute().getPolls();
            polls++;
            if (polled == 0) {
                Thread.yield();
            }
        }
        IbvWC completion = completions[taken++];
        if (completion.getStatus() != 0) {
            throw new IOException("a work request failed with status " + completion.getStatus());
        }
        completed += completion.getWr_id() == SEND_ID ? SIGNAL_EVERY : 0;
        return completion;
    }

    @Override
    public VerbsCalls verbsCalls() {
        return new VerbsCalls(posts, polls);
    }
}
