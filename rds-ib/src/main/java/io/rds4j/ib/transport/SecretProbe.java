package io.rds4j.ib.transport;

import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.SecretException;
import io.rds4j.core.transport.SecretFailure;
import io.rds4j.ib.adapter.QueuePairConnector;
import io.rds4j.ib.transport.handshake.DialAddresses;
import io.rds4j.ib.transport.handshake.SecretReject;
import io.rds4j.ib.transport.handshake.SecretRequest;
import io.rds4j.ib.verbs.CmEndpoint;
import io.rds4j.ib.verbs.CompletionQueue;
import io.rds4j.ib.verbs.ProtectionDomain;
import io.rds4j.ib.verbs.RejectedException;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The dialler's side of proving the cluster secret in RDMA-CM: a request that a member rejects with its proof. An outsider may
 * accept it instead, so its queue pair is alone in a protection domain with no regions. Under the control lock.
 */
final class SecretProbe extends QueuePairConnector {
    private final LinkDial dial;
    private final ClusterSecret secret;
    private final DialAddresses ends;
    private final IbLink link;
    private final SecretRequest ask;
    private @Nullable ProtectionDomain emptyDomain;
    private @Nullable CompletionQueue completions;
    private boolean repeated;

    SecretProbe(LinkDial dial, ClusterSecret secret, DialAddresses ends) {
        this.dial = dial;
        this.secret = secret;
        this.ends = ends;
        link = dial.link;
        ask = SecretRequest.sign(secret, ends, SecretRequest.ASK, link.typeOfService(), secret.newChallenge());
    }

    void start() throws IOException {
        dial(dial.device, ends.acceptor(), ends.port(), dial.udpPort, link.typeOfService(), ask.bytes());
    }

    @Override
    public void onResolved() {
        link.continueDial(super::onResolved);
    }

    @Override
    protected void createQueuePair(CmEndpoint endpoint) throws IOException {
        emptyDomain = dial.device.createProtectionDomain();
        completions = dial.device.createCompletionQueue(2, () -> {});
        endpoint.createQueuePair(emptyDomain, completions, 1, 1);
    }

    @Override
    public void onEstablished(byte[] privateData) {
        onFailed(new SecretException(SecretFailure.PEER_HAS_NONE));
    }

    @Override
    public void onDisconnected() {
        link.onDisconnected();
    }

    @Override
    public void onFailed(IOException cause) {
        link.continueDial(() -> {
            close();
            if (cause instanceof RejectedException rejection
                    && rejection.reason() == RejectedException.BY_APPLICATION) {
                onRejected(rejection);
            } else {
                throw cause;
            }
        });
    }

    private void onRejected(RejectedException rejection) throws IOException {
        SecretReject reject = new SecretReject(rejection.privateData());
        if (reject.verdict() == SecretReject.CHALLENGE) {
            byte[] challenge = reject.challenge();
            if (secret.verify(ask.answeredWith(ends, challenge), reject.signature()) == null) {
                throw new SecretException(SecretFailure.THEIRS_IS_WRONG);
            }
            dial.ask(SecretRequest.sign(secret, ends, SecretRequest.PROVE, link.typeOfService(), challenge)
                    .bytes());
        } else if (reject.verdict() != SecretReject.NONE) {
            throw rejection;
        } else if (reject.isKernels()) {
            throw new SecretException(SecretFailure.UNLISTED_KERNEL);
        } else if (repeated) {
            throw new SecretException(SecretFailure.PEER_HAS_NONE);
        } else {
            // An older node rejects with no private data, but so does a member's listener as it closes.
            repeated = true;
            start();
        }
    }

    /** Frees what it holds of the device. It may be called again. */
    void close() {
        closeDialled();
        if (completions != null) {
            completions.close();
            completions = null;
        }
        if (emptyDomain != null) {
            emptyDomain.close();
            emptyDomain = null;
        }
    }
}
