package io.rds4j.cli.stress;

import io.rds4j.cli.stress.wire.Field;
import io.rds4j.cli.stress.wire.Options;
import io.rds4j.cli.stress.wire.Patterns;
import io.rds4j.cli.stress.wire.StressHeader;
import java.nio.ByteBuffer;

/**
 * The message buffers of a side. A send copies, so all its tasks share them.
 *
 * <p>The pattern of {@code -v} follows the header, whose size depends on the peer's version. The options block does not
 * give that, so unless a message is too small for the longer header, the peer's first message decides.
 */
final class Messages {
    final ByteBuffer request;
    final ByteBuffer ack;
    final ByteBuffer incoming;

    private Body requestBody;
    private Body ackBody;
    private boolean headerKnown;

    /** The expected and the received bytes after the header. */
    private record Body(int offset, ByteBuffer expected, ByteBuffer actual) {}

    Messages(Options options) {
        request = ByteBuffer.allocateDirect(options.get(Field.REQUEST_BYTES));
        ack = ByteBuffer.allocateDirect(options.get(Field.ACK_BYTES));
        incoming = ByteBuffer.allocateDirect(Math.max(request.capacity(), ack.capacity()));
        headerKnown = options.needsOldHeader() || !options.has(Field.VERIFY);
        int headerBytes = options.needsOldHeader() ? StressHeader.OLD_BYTES : StressHeader.BYTES;
        requestBody = fill(request, headerBytes);
        ackBody = fill(ack, headerBytes);
    }

    /** Returns whether the header's size is known, or does not matter. */
    boolean isHeaderKnown() {
        return headerKnown;
    }

    /** Takes the header's size from the incoming message, if that is the first. Returns whether the size has changed. */
    boolean learnHeader() {
        boolean old = !headerKnown && incoming.get(StressHeader.OLD_BYTES) == Patterns.FIRST_BYTE;
        headerKnown = true;
        if (old) {
            requestBody = fill(request, StressHeader.OLD_BYTES);
            ackBody = fill(ack, StressHeader.OLD_BYTES);
        }
        return old;
    }

    /** Returns the offset of the first byte of the incoming message that is not the pattern's, or -1. */
    int firstWrongByte(boolean isRequest) {
        Body body = isRequest ? requestBody : ackBody;
        int wrong = body.expected.mismatch(body.actual);
        return wrong < 0 ? -1 : body.offset + wrong;
    }

    private Body fill(ByteBuffer message, int headerBytes) {
        int length = message.capacity() - headerBytes;
        ByteBuffer expected = message.slice(headerBytes, length);
        Patterns.fillPayload(expected);
        return new Body(headerBytes, expected, incoming.slice(headerBytes, length));
    }
}
