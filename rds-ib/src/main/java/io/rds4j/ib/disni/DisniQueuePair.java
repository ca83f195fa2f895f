package io.rds4j.ib.disni;

import com.ibm.disni.verbs.IbvQP;
import io.rds4j.ib.disni.jni.Natives;
import io.rds4j.ib.verbs.QueuePair;
import io.rds4j.ib.verbs.SendList;
import io.rds4j.ib.verbs.support.RnrDelay;
import java.io.IOException;

/** A reliable-connected queue pair. */
final class DisniQueuePair extends DisniWorkQueues implements QueuePair {
    final DisniEndpoint endpoint;

    DisniQueuePair(DisniContext context, IbvQP queuePair, DisniEndpoint endpoint, int inlineBytes) {
        super(context, queuePair, inlineBytes);
        this.endpoint = endpoint;
    }

    @Override
    public void post(SendList requests) throws IOException {
        post(requests, 0, 0, 0);
    }

    @Override
    public boolean setRnrDelay(int micros) throws IOException {
        return Natives.setRnrTimer(openHandle(), RnrDelay.code(micros));
    }
}
