package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCReqNotify;
import io.rds4j.ib.verbs.CompletionQueue;
import java.io.IOException;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.function.Consumer;

/** A completion queue with its two stateful calls. */
final class DisniCompletionQueue implements CompletionQueue {
    private static final int WITH_IMMEDIATE = 2;

    final IbvCQ queue;
    private final Consumer<DisniCompletionQueue> onClose;
    private final IbvWC[] completions = new IbvWC[BATCH];
    private final SVCPollCq poll;
    private final SVCReqNotify arm;

    DisniCompletionQueue(IbvCQ queue, Consumer<DisniCompletionQueue> onClose) throws IOException {
        this.queue = queue;
        this.onClose = onClose;
        Arrays.setAll(completions, index -> new IbvWC());
        poll = queue.poll(completions, BATCH);
        arm = queue.reqNotification(false);
    }

    @Override
    public int poll() throws IOException {
        return poll.execute().getPolls();
    }

    @Override
    public long id(int index) {
        return completions[index].getWr_id();
    }

    @Override
    public int status(int index) {
        return completions[index].getStatus();
    }

    @Override
    public int bytes(int index) {
        return completions[index].getByte_len();
    }

    @Override
    public boolean hasImmediate(int index) {
        return (completions[index].getWc_flags() & WITH_IMMEDIATE) != 0;
    }

    @Override
    public int immediate(int index) {
        // The device leaves it in the byte order of the wire.
        int raw = completions[index].getImm_data();
        return ByteOrder.nativeOrder() == ByteOrder.BIG_ENDIAN ? raw : Integer.reverseBytes(raw);
    }

    @Override
    public int sourceQueuePair(int index) {
        return completions[index].getSrc_qp();
    }

    @Override
    public void arm() throws IOException {
        arm.execute();
    }

    @Override
    public void close() {
        if (queue.isOpen()) {
            onClose.accept(this);
            Cleanup.free("a completion queue", queue::destroyCQ);
            poll.free();
        }
    }
}
