package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSendWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.SVCPostRecv;
import com.ibm.disni.verbs.SVCPostSend;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A queue pair. DiSNI fixes the length of a stateful call's chain, so there is one call for each length in use. */
final class DisniQueuePair implements QueuePair {
    /** The delay of each RNR timer code from 1 on. Code 0, which RDMA-CM sets, is the longest: 655 ms. */
    private static final int[] RNR_MICROS = {
        10, 20, 30, 40, 60, 80, 120, 160, 240, 320, 480, 640, 960, 1280, 1920, 2560, 3840, 5120, 7680, 10240, 15360,
        20480, 30720, 40960, 61440, 81920, 122880, 163840, 245760, 327680, 491520
    };

    private final IbvQP queuePair;
    private final @Nullable SVCPostSend[] sendCalls = new SVCPostSend[SendList.CAPACITY + 1];

    DisniQueuePair(IbvQP queuePair) {
        this.queuePair = queuePair;
    }

    @Override
    public void post(SendList requests) throws IOException {
        SVCPostSend call = sendCall(requests.size());
        for (int i = 0; i < requests.size(); i++) {
            SVCPostSend.SendWRMod request = call.getWrMod(i);
            request.setWr_id(requests.id(i));
            request.setSend_flags(requests.flags(i));
            DisniDomain.Region region = (DisniDomain.Region) requests.region(i);
            SVCPostSend.SgeMod buffer = request.getSgeMod(0);
            buffer.setAddr(region.address(requests.offset(i), requests.length(i)));
            buffer.setLength(requests.length(i));
            buffer.setLkey(region.localKey());
        }
        call.execute();
    }

    private SVCPostSend sendCall(int length) throws IOException {
        SVCPostSend call = sendCalls[length];
        if (call == null) {
            List<IbvSendWR> chain = new ArrayList<>();
            for (int i = 0; i < length; i++) {
                IbvSendWR request = new IbvSendWR();
                request.setOpcode(IbvSendWR.IBV_WR_SEND);
                request.getSg_list().add(new IbvSge());
                request.setNum_sge(1);
                chain.add(request);
            }
            call = queuePair.postSend(chain, null);
            sendCalls[length] = call;
        }
        return call;
    }

    @Override
    @SuppressWarnings("JdkObsolete") // DiSNI takes no other list.
    public Receives prepareReceives(long id, MemoryRegion memory, int offset, int length, int stride, int count)
            throws IOException {
        DisniDomain.Region region = (DisniDomain.Region) memory;
        List<IbvRecvWR> chain = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            IbvSge buffer = new IbvSge();
            buffer.setAddr(region.address(offset + i * stride, length));
            buffer.setLength(length);
            buffer.setLkey(region.localKey());
            IbvRecvWR request = new IbvRecvWR();
            request.setWr_id(id);
            request.setSg_list(new LinkedList<>(List.of(buffer)));
            chain.add(request);
        }
        SVCPostRecv call = queuePair.postRecv(chain, null);
        return new Receives() {
            @Override
            public void post() throws IOException {
                call.execute();
            }

            @Override
            public void close() {
                call.free();
            }
        };
    }

    @Override
    public void setRnrDelay(int micros) throws IOException {
        if (!queuePair.isOpen()) {
            throw new IOException("the queue pair is closed");
        }
        int index = 0;
        while (index < RNR_MICROS.length - 1 && RNR_MICROS[index] < micros) {
            index++;
        }
        Natives.setRnrTimer(Natives.handle(queuePair), index + 1);
    }

    void freeCalls() {
        for (SVCPostSend call : sendCalls) {
            if (call != null) {
                call.free();
            }
        }
    }
}
