package io.rds4j.ib.transport;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.NodeAddress;
import io.rds4j.core.transport.Acceptor;
import io.rds4j.core.transport.ClusterSecret;
import io.rds4j.core.transport.DeclinedException;
import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.LinkHandler;
import io.rds4j.core.transport.SecretException;
import io.rds4j.core.transport.SecretFailure;
import io.rds4j.core.transport.Transport;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.ib.transport.FakeVerbs.Step;
import io.rds4j.ib.transport.handshake.PrivateData;
import io.rds4j.ib.verbs.RejectedException;
import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each step of proving the secret in RDMA-CM, on the fake device. The fixture checks that nothing is left. */
class SecretStepsTest extends TransportFixture {
    private static final byte[] SECRET = "the-secret-of-this-cluster".getBytes(US_ASCII);
    private static final int PORT = Transport.KERNEL_RDMA_IPV4_PORT;
    private static final String CAUSE = "the test's own failure";

    private final SecretWire outward = new SecretWire(SECRET, LOCAL, REMOTE, PORT);
    private final SecretWire inward = new SecretWire(SECRET, REMOTE, LOCAL, PORT);
    private final Recorder core = new Recorder();
    private final List<SecretFailure> refusals = new ArrayList<>();
    private final FakeSecret secret = new FakeSecret(SECRET);
    private boolean admitting = true;
    private int idleObjects;

    @BeforeEach
    void giveSecret() throws IOException {
        idleObjects = verbs.openObjects();
        core.secret = secret;
        transport.listen(new Acceptor() {
            @Override
            public boolean admits(InetAddress remote) {
                return admitting;
            }

            @Override
            public ClusterSecret secret() {
                return core.secret;
            }

            @Override
            public void onRefused(InetAddress remote, SecretFailure failure) {
                refusals.add(failure);
            }

            @Override
            public LinkHandler accept(Link link) {
                core.link = link;
                return core;
            }
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDialProvesAndThenConnectsItsRealQueuePair(boolean trusted) throws IOException {
        secret.trusting = trusted;
        startDial();
        if (trusted) {
            assertThat(PrivateData.answer(REMOTE, LOCAL, last().connectData)).isNotEmpty();
            reject(SecretWire.reject(SecretWire.SECRET_REQUIRED));
        }
        FakeEndpoint probe = last();
        assertThat(probe.postedReceives()).isZero();
        byte[] challenge = outward.challenge(last().connectData);
        reject(challenge);

        assertThat(last().connectData).isEqualTo(outward.proof(challenge, 8));
        assertThat(verbs.dialled).filteredOn(wire -> !wire.closed).containsExactly(last());
        assertThat(probe.domain).isNotSameAs(last().domain).isNotIn(verbs.live);
        establish();
        assertThat(core.calls).containsExactly("connected");
        assertNothingLeft();
    }

    @Test
    void anAcceptedProofGivesTheLinkItsTypeOfService() {
        FakeEndpoint wire = request(inward.proof(request(inward.ask()).rejectData, 8));
        wire.raise(handler -> handler.onEstablished(new byte[0]));
        settle();

        assertThat(wire.acceptData).isEqualTo(PrivateData.request(LOCAL, REMOTE, 8));
        assertThat(core.link.typeOfService()).isEqualTo(8);
        assertThat(refusals).isEmpty();
    }

    @Test
    void droppingASecretEndsTheQueuePairsThatHaveSentNoHello() {
        FakeEndpoint helloReceived = request(inward.proof(request(inward.ask()).rejectData, 0));
        helloReceived.raise(handler -> handler.onEstablished(new byte[0]));
        settle();
        core.link.onRds4jPeer(0);
        FakeEndpoint unconfirmed = request(inward.proof(request(inward.ask()).rejectData, 0));

        transport.onSecretDropped();
        settle();

        assertThat(unconfirmed.closed).isTrue();
        assertThat(core.calls).containsExactly("connected");
    }

    @Test
    void aProofWithAnyByteChangedGetsNoQueuePair() {
        byte[] proof = inward.proof(request(inward.ask()).rejectData, 0);
        for (int at = 0; at < proof.length; at++) {
            byte[] changed = proof.clone();
            changed[at] ^= 1;
            assertThat(request(changed).completions).isNull();
        }
        assertThat(refusals).hasSize(proof.length);
        assertThat(verbs.openObjects()).isEqualTo(idleObjects);
        assertThat(request(proof).acceptData).isNotNull();
    }

    @Test
    void theAllowListComesFirstAndIsNoMatterOfTheSecret() throws IOException {
        admitting = false;
        byte[] rejection = request(inward.ask()).rejectData;
        assertThat(SecretWire.verdict(rejection)).isEqualTo(SecretWire.NOT_ALLOWED);
        assertThat(refusals).isEmpty();

        startDial();
        reject(rejection);
        assertThat(core.cause).isInstanceOf(DeclinedException.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10.0.0.1", "fd00::1"})
    void aNodeOrKernelThatKnowsNoSecretRejectsBothRequests(String host) {
        InetAddress address = address(host);
        for (byte[] request : List.of(inward.ask(), inward.proof(new byte[32], 0))) {
            assertThatThrownBy(() -> PrivateData.answer(address, address, request))
                    .isInstanceOf(ProtocolViolation.class);
        }
    }

    @ParameterizedTest
    @CsvSource({"1, THEIRS_IS_WRONG", "2, OURS_IS_WRONG", "3, PEER_HAS_NONE", "4, OURS_IS_WRONG", "5, STALE"})
    void aRefusalIsNamedAndIsNoDecline(int verdict, SecretFailure expected) throws IOException {
        startDial();
        reject(SecretWire.reject(verdict));
        assertFailed(expected);
    }

    @Test
    void aNodeWithNoSecretAsksPlainlyAndTakesTheDemandForNoDecline() throws IOException {
        core.secret = null;
        assertThat(SecretWire.verdict(request(inward.ask()).rejectData)).isEqualTo(SecretWire.NO_SECRET);
        assertThat(refusals).containsExactly(SecretFailure.WE_HAVE_NONE);

        startDial();
        assertThat(last().connectData).isEqualTo(PrivateData.request(LOCAL, REMOTE, 8));
        reject(SecretWire.reject(SecretWire.SECRET_REQUIRED));
        assertFailed(SecretFailure.WE_HAVE_NONE);
    }

    @Test
    void aKernelsRejectIsNamed() throws IOException {
        startDial();
        reject(new byte[] {1, 0, 0, 0});
        assertFailed(SecretFailure.UNLISTED_KERNEL);
    }

    @Test
    void anOlderNodeIsKnownByTwoRejectsWithoutAWord() throws IOException {
        startDial();
        reject(new byte[148]);
        reject(new byte[148]);
        assertFailed(SecretFailure.PEER_HAS_NONE);
    }

    @Test
    void aMemberThatClosesIsNotTakenForAnOlderNode() throws IOException {
        startDial();
        reject(new byte[0]);
        last().raise(handler -> handler.onFailed(new RejectedException(RejectedException.NO_SUCH_SERVICE, SECRET)));
        settle();
        assertThat(core.cause).hasMessageContaining("nothing listens");
        assertNothingLeft();
    }

    /** The link closes with each event of a whole dial still to come. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5})
    void closingAtAnyStepLeavesNothingAndAsksNoMore(int events) throws IOException {
        secret.trusting = true;
        core.link = transport.connect(REMOTE, NodeAddress.DEFAULT_NODE_PORT, 0, core);
        for (int event = 0; event <= events; event++) {
            if (event % 2 == 1) {
                raiseReject(
                        event == 3
                                ? outward.challenge(last().connectData)
                                : SecretWire.reject(SecretWire.SECRET_REQUIRED));
            }
            if (event < events) {
                verbs.dispatch();
            }
        }
        assertNothingLeft();
        assertThat(verbs.dialled).hasSize(events / 2 + 1);
        assertThat(core.calls).isEmpty();
    }

    static Stream<Arguments> failures() {
        List<Step> steps = List.of(Step.COMPLETION_QUEUE, Step.QUEUE_PAIR, Step.CONNECT);
        return Stream.of(new IOException(CAUSE), new IllegalStateException(CAUSE), new OutOfMemoryError(CAUSE))
                .flatMap(failure -> Stream.concat(
                        Stream.of(
                                Arguments.of(Step.DOMAIN, 1, failure),
                                Arguments.of(Step.RESOLVE, 2, failure),
                                Arguments.of(Step.RESOLVE, 3, failure)),
                        Stream.of(2, 3).flatMap(nth -> steps.stream().map(step -> Arguments.of(step, nth, failure)))));
    }

    @ParameterizedTest
    @MethodSource("failures")
    void aFailedStepIsReportedAndLeavesNothing(Step step, int nth, Throwable failure) throws IOException {
        secret.trusting = true;
        verbs.failAt(step, nth, failure);
        startDial();
        reject(SecretWire.reject(SecretWire.SECRET_REQUIRED));
        if (core.cause == null) {
            reject(outward.challenge(last().connectData));
        }
        assertThat(core.cause).hasMessageContaining(CAUSE);
        assertNothingLeft();
    }

    private void startDial() throws IOException {
        core.link = transport.connect(REMOTE, NodeAddress.DEFAULT_NODE_PORT, 8, core);
        settle();
    }

    private FakeEndpoint last() {
        return verbs.dialled.get(verbs.dialled.size() - 1);
    }

    private void raiseReject(byte[] data) {
        last().raise(handler -> handler.onFailed(new RejectedException(RejectedException.BY_APPLICATION, data)));
    }

    private void reject(byte[] data) {
        raiseReject(data);
        settle();
    }

    private void establish() {
        last().raise(handler -> handler.onEstablished(PrivateData.request(REMOTE, LOCAL, 8)));
        settle();
    }

    private FakeEndpoint request(byte[] data) {
        FakeEndpoint wire = verbs.request(REMOTE, PORT, data);
        settle();
        return wire;
    }

    private void assertFailed(SecretFailure expected) {
        assertThat(core.cause)
                .isInstanceOfSatisfying(
                        SecretException.class,
                        refusal -> assertThat(refusal.failure()).isEqualTo(expected));
        assertNothingLeft();
    }

    private void assertNothingLeft() {
        core.link.close(false);
        settle();
        assertThat(verbs.openObjects()).isEqualTo(idleObjects);
        assertThat(transport.blocksInUse()).isZero();
    }
}
