package io.rds4j.ib.transport;

import io.rds4j.core.transport.LinkDetails;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.ib.verbs.Attributes;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.DeviceContext;
import io.rds4j.ib.verbs.Endpoint;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.QueuePair;
import java.io.IOException;

/** What one link holds of the device. Its completion queue has room for both rings, so it cannot overrun. */
record Queues(
        CompletionQueue completions,
        QueuePair queuePair,
        SendRing sends,
        ReceiveRing receives,
        OneSided oneSided,
        LinkDetails details) {
    /** Makes the queues and posts the first receives. A failure closes the endpoint and leaves nothing behind. */
    static Queues open(
            DeviceContext device,
            ProtectionDomain domain,
            BlockPool pool,
            CallCounts calls,
            Endpoint endpoint,
            OneSided.Owner link,
            Runnable onReady)
            throws IOException {
        Attributes limits = device.attributes();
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
            return new Queues(
                    completions,
                    queuePair,
                    sends,
                    receives,
                    new OneSided(link, sends, new Staging(domain, pool), limits.atomics()),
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
