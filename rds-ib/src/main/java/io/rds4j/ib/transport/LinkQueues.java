package io.rds4j.ib.transport;

import io.rds4j.core.transport.LinkDetails;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.ib.transport.onesided.OneSidedOperations;
import io.rds4j.ib.transport.onesided.TransferMemory;
import io.rds4j.ib.transport.ring.BlockPool;
import io.rds4j.ib.transport.ring.CallCounts;
import io.rds4j.ib.transport.ring.ReceiveRing;
import io.rds4j.ib.transport.ring.SendRing;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DeviceAttributes;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import java.io.IOException;

/** What one link holds of the device. Its completion queue has room for both rings, so it cannot overrun. */
record LinkQueues(
        CompletionQueue completions,
        QueuePair queuePair,
        SendRing sends,
        ReceiveRing receives,
        OneSidedOperations oneSided,
        LinkDetails details) {
    /** Makes the queues and posts the first receives. A failure closes the endpoint and leaves nothing behind. */
    static LinkQueues open(
            DeviceContext device,
            ProtectionDomain domain,
            BlockPool pool,
            CallCounts calls,
            CmEndpoint endpoint,
            OneSidedOperations.Owner link,
            Runnable onReady)
            throws IOException {
        DeviceAttributes limits = device.attributes();
        int deepest = Math.min(limits.maxQueueDepth(), limits.maxCompletions() / 2);
        int sendDepth = Math.min(SendRing.DEPTH, deepest);
        int receiveDepth = Math.min(ReceiveRing.DEPTH, deepest);
        CompletionQueue completions = null;
        ReceiveRing receives = null;
        try {
            completions = device.createCompletionQueue(sendDepth + receiveDepth, onReady);
            QueuePair queuePair = endpoint.createQueuePair(domain, completions, sendDepth, receiveDepth);
            receives = new ReceiveRing(queuePair, pool, calls, receiveDepth, System::nanoTime);
            receives.start();
            SendRing sends = new SendRing(queuePair, pool, calls, sendDepth);
            return new LinkQueues(
                    completions,
                    queuePair,
                    sends,
                    receives,
                    new OneSidedOperations(link, sends, new TransferMemory(domain, pool), limits.atomics()),
                    new LinkDetails.Ib(limits.name(), sendDepth, receiveDepth, limits.maxRegions()));
        } catch (IOException | RuntimeException | Error failure) {
            endpoint.close();
            if (receives != null) {
                receives.close();
            }
            if (completions != null) {
                completions.close();
            }
            throw UnexpectedFailure.wrap(failure);
        }
    }

    /** Frees everything. The endpoint must be closed. */
    void close() {
        completions.close();
        sends.close();
        receives.close();
        oneSided.close();
    }
}
