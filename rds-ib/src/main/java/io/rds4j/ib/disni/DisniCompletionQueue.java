package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvCQ;
import com.ibm.disni.verbs.IbvWC;
import com.ibm.disni.verbs.SVCPollCq;
import com.ibm.disni.verbs.SVCReqNotify;
import io.rds4j.ib.verbs.CompletionQueue;
import java.io.IOException;
import java.util.Arrays;

/** A completion queue with its two stateful calls. */
final class DisniCompletionQueue implements CompletionQueue {
    private final IbvCQ queue;
    private final Runnable onClose;
    private final IbvWC[] completions = new IbvWC[BATCH];
    private final SVCPollCq poll;
    private final SVCReqNotify arm;

    DisniCompletionQueue(IbvCQ queue, Runnable onClose) throws IOException {
        this.queue = queue;
        this.onClose = onClose;
        Arrays.setAll(completions, index -> new IbvWC());
        poll = queue.poll(completions, BATCH);
        arm = queue.reqNotification(false);
    }

    IbvCQ unwrap() {
        return queue;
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
    public void arm() throws IOException {
        arm.execute();
    }

    @Override
    public void close() {
        if (queue.isOpen()) {
            Cleanup.free("a completion queue", queue::destroyCQ);
            poll.free();
            onClose.run();
        }
    }
}
