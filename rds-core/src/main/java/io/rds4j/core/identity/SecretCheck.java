package io.rds4j.core.identity;

import static io.rds4j.core.transport.SecretFailure.OURS_IS_WRONG;
import static io.rds4j.core.transport.SecretFailure.PEER_HAS_NONE;
import static io.rds4j.core.transport.SecretFailure.REFLECTED;
import static io.rds4j.core.transport.SecretFailure.THEIRS_IS_WRONG;
import static io.rds4j.core.transport.SecretFailure.UNLISTED_KERNEL;
import static io.rds4j.core.transport.SecretFailure.WE_HAVE_NONE;

import io.rds4j.core.transport.Link;
import io.rds4j.core.transport.SecretFailure;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.core.wire.ProtocolViolation;
import io.rds4j.spi.Secret;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;

/**
 * Passes frames on to the handshake only from a party that has proved the cluster secret or is a trusted kernel. Under
 * the control lock.
 *
 * <p>An acceptor has to look a peer up before it can write its hello. So it first sends only a challenge, and holds the
 * dialler's hello until the proof arrives. Its own hello and the confirmation each sign all earlier frames.
 */
public final class SecretCheck {
    /** The handshake that is checked. */
    public interface Owner {
        Link link();

        /** Writes a frame, after passing it to {@link SecretCheck#seal}. */
        void write(Consumer<ByteBuffer> frame);

        /** Handles the dialler's hello, which was held back until its proof came. */
        void onHello(Hello hello);

        /** Returns whether our dial was answered by this node's own hello, from where it does not listen. */
        boolean isReflected(Hello answer);

        /** Ends the link, after writing the hello if there is one. */
        void refuse(SecretFailure failure, @Nullable Hello hello);
    }

    private final Owner handshake;
    private final Policy policy;
    private final boolean dialled;

    /** Null if this node has no secret. */
    private final @Nullable Transcript transcript;

    private boolean challenged;
    private @Nullable Hello held;
    private @Nullable Secret proved;

    public SecretCheck(Owner handshake, Policy policy, RandomGenerator random, boolean dialled) {
        this.handshake = handshake;
        this.policy = policy;
        this.dialled = dialled;
        transcript = policy.keyring().isEmpty() ? null : new Transcript(policy.keyring(), random, dialled);
    }

    /** Returns the secret that the peer's last frame proved. A kernel has none. */
    @Nullable
    public Secret proved() {
        return proved;
    }

    /** Appends the challenge or signature to the single frame in a buffer, if the node has a secret. */
    public void seal(ByteBuffer out) {
        if (transcript != null) {
            transcript.seal(out);
        }
    }

    /** Returns whether the handshake should handle a frame. If not, it has been answered, or the link has been refused. */
    public boolean passes(ByteBuffer buffer, int at) throws ProtocolViolation {
        Hello hello = Hello.matches(buffer, at) ? Hello.read(buffer, at) : null;
        if (transcript == null) {
            return hello == null || passesWithoutSecret(hello);
        }
        return challenged ? passesSigned(transcript, hello, buffer, at) : passesFirst(transcript, hello, buffer, at);
    }

    private boolean passesWithoutSecret(Hello hello) {
        if (!dialled && hello.hasSecret()) {
            return refuse(WE_HAVE_NONE, Hello.NO_SECRET);
        }
        return !dialled || hello.verdict() != Hello.SECRET_REQUIRED || refuse(WE_HAVE_NONE);
    }

    private boolean passesFirst(Transcript transcript, @Nullable Hello hello, ByteBuffer buffer, int at)
            throws ProtocolViolation {
        boolean challenge = !dialled
                ? hello != null && hello.hasSecret()
                : transcript.isChallengeSent() && Control.matches(buffer, at, Control.SECRET_CHALLENGE);
        if (challenge) {
            transcript.addChallenge(buffer, at);
            challenged = true;
            held = hello;
            handshake.write(out -> Control.put(out, !dialled ? Control.SECRET_CHALLENGE : Control.PROOF, 0));
            return false;
        }
        if (hello == null) {
            return policy.needsNoProof(handshake.link().remoteAddress()) || refuse(UNLISTED_KERNEL);
        }
        return !dialled ? refuse(PEER_HAS_NONE, Hello.SECRET_REQUIRED) : refuse(PEER_HAS_NONE);
    }

    private boolean passesSigned(Transcript transcript, @Nullable Hello hello, ByteBuffer buffer, int at)
            throws ProtocolViolation {
        if (hello != null && hello.verdict() == Hello.WRONG_SECRET) {
            return refuse(OURS_IS_WRONG);
        }
        if (dialled ? hello == null : !Control.matches(buffer, at, held != null ? Control.PROOF : Control.CONFIRM)) {
            throw new ProtocolViolation("a frame came in place of the proof of the cluster secret");
        }
        proved = transcript.addSigned(buffer, at);
        if (proved == null) {
            return refuse(THEIRS_IS_WRONG, Hello.WRONG_SECRET);
        }
        Hello first = held;
        if (first != null) {
            held = null;
            handshake.onHello(first);
            return false;
        }
        return !dialled || !handshake.isReflected(Objects.requireNonNull(hello)) || refuse(REFLECTED);
    }

    /** Tells the peer why, in a hello that reveals nothing about this node. */
    private boolean refuse(SecretFailure failure, int verdict) {
        handshake.refuse(failure, new Hello(new UUID(0, 1), 0, 0, LaneId.FIRST, verdict, "-", null, 0));
        return false;
    }

    private boolean refuse(SecretFailure failure) {
        handshake.refuse(failure, null);
        return false;
    }
}
