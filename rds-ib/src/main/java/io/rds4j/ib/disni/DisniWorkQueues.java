package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvQP;
import com.ibm.disni.verbs.IbvRecvWR;
import com.ibm.disni.verbs.IbvSge;
import com.ibm.disni.verbs.SVCPostRecv;
import io.rds4j.ib.disni.jni.NativeException;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.MemoryRegion;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.WorkQueues;
import io.rds4j.ib.verbs.WorkRequest;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedList;
import java.util.List;

/**
 * What both kinds of queue pair share. Receives use DiSNI's stateful call. Sends cannot: that call fixes each request's
 * operation, and has no atomics, immediates or datagrams.
 */
abstract class DisniWorkQueues implements WorkQueues {
    /** About what a work request locks in its queue, for the message when memory runs out. */
    private static final int REQUEST_BYTES = 64;

    /** The size of {@code struct request} in libdisni, whose fields {@link #post} fills in order. */
    private static final int LONGS_PER_REQUEST = 11;

    private static final int INLINE = 8;

    private final DisniContext context;
    private final IbvQP queuePair;
    private final int number;
    private final int inlineBytes;
    private final long[] fields = new long[SendList.CAPACITY * LONGS_PER_REQUEST];

    DisniWorkQueues(DisniContext context, IbvQP queuePair, int inlineBytes) {
        this.inlineBytes = inlineBytes;
        this.context = context;
        this.queuePair = queuePair;
        number = Natives.queuePairNumber(Natives.handle(queuePair));
        context.queuePairs.put(number, this);
    }

    /** Explains a failure to make a queue pair. */
    static IOException explain(NativeException failure, int sendDepth, int receiveDepth) {
        return LockedMemory.explain(failure, ((long) sendDepth + receiveDepth) * REQUEST_BYTES);
    }

    @Override
    public final int number() {
        return number;
    }

    final long openHandle() throws IOException {
        if (!queuePair.isOpen()) {
            throw new IOException("the queue pair is closed");
        }
        return Natives.handle(queuePair);
    }

    /** Posts to a connection if the last three arguments are 0. */
    final void post(SendList requests, long route, int remoteQueuePair, int queueKey) throws IOException {
        int at = 0;
        for (int i = 0; i < requests.size(); i++) {
            WorkRequest request = requests.get(i);
            DisniRegion region = (DisniRegion) request.region();
            fields[at++] = request.id;
            fields[at++] = request.operation;
            boolean inline = request.operation == SendList.SEND && request.length > 0 && request.length <= inlineBytes;
            fields[at++] = (request.flags & (SendList.FENCED | SendList.SIGNALLED | SendList.SOLICITED))
                    | (inline ? INLINE : 0);
            fields[at++] = region.address(request.offset, request.length);
            fields[at++] = request.length;
            fields[at++] = region.localKey;
            fields[at++] = request.remoteAddress;
            fields[at++] = request.remoteKey;
            fields[at++] = request.operand;
            fields[at++] = request.expected;
            fields[at++] = request.immediate;
        }
        if (at > 0) {
            Natives.post(openHandle(), fields, requests.size(), route, remoteQueuePair, queueKey);
        }
    }

    @Override
    @SuppressWarnings("JdkObsolete") // DiSNI takes no other list.
    public final Receives prepareReceives(long id, MemoryRegion memory, int offset, int length, int stride, int count)
            throws IOException {
        DisniRegion region = (DisniRegion) memory;
        List<IbvRecvWR> chain = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            IbvSge buffer = new IbvSge();
            buffer.setAddr(region.address(offset + (long) i * stride, length));
            buffer.setLength(length);
            buffer.setLkey(region.localKey);
            IbvRecvWR request = new IbvRecvWR();
            request.setWr_id(id);
            request.setSg_list(new LinkedList<>(List.of(buffer)));
            chain.add(request);
        }
        SVCPostRecv call = queuePair.postRecv(chain, null);
        return new Receives() {
            @Override
            public void post() throws IOException {
                if (!call.isValid()) {
                    throw new IOException("the receives are closed");
                }
                openHandle();
                call.execute();
            }

            @Override
            public void close() {
                call.free();
            }
        };
    }

    /** Ends its events. Call it before the queue pair is destroyed, which frees its number. */
    final void retire() {
        context.queuePairs.remove(number);
    }
}
