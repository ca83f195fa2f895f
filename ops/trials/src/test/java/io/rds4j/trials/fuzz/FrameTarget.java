package io.rds4j.trials.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.NodeAddress;
import io.rds4j.core.testing.Frame;
import io.rds4j.core.testing.ScriptedDialer;
import io.rds4j.core.wire.Control;
import io.rds4j.core.wire.Extensions;
import io.rds4j.core.wire.Header;
import io.rds4j.core.wire.Hello;
import io.rds4j.core.wire.LaneId;
import io.rds4j.core.wire.ProtocolViolation;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.UUID;

/** One frame: its header, its extensions, and a hello or a control frame. None may read past its end. */
final class FrameTarget implements FuzzTarget {
    @Override
    public void feed(byte[] input) {
        if (input.length < Header.BYTES) {
            return;
        }
        // The length is put right after its check, or few inputs would get any further.
        ByteBuffer frame = ByteBuffer.wrap(input.clone());
        Hello hello = null;
        try {
            Header.check(frame, 0);
            Header.write(frame, 0, 0, input.length - Header.BYTES, 0, 0, Header.flags(frame, 0));
            Header.seal(frame.put(Header.EXTENSIONS, input, Header.EXTENSIONS, 16), 0);
            for (int type = 0; type < 17; type++) {
                int body = Extensions.find(frame, 0, type);
                assertThat(body + Extensions.bodyBytes(type)).isLessThanOrEqualTo(Header.BYTES);
            }
            if (Hello.matches(frame, 0)) {
                hello = Hello.read(frame, 0);
            } else if (Control.matches(frame, 0, Control.type(frame, 0))) {
                Control.field(frame, 0, Header.sourcePort(ByteBuffer.wrap(input), 0));
            }
        } catch (ProtocolViolation refused) {
            assertThat(refused.getMessage()).isEqualTo(Hello.printable(refused.getMessage()));
        }
        if (hello != null) {
            assertThat(hello.name()).isNotEmpty().isEqualTo(Hello.printable(hello.name()));
        }
    }

    @Override
    public List<byte[]> seeds() {
        return List.of(
                ScriptedDialer.hello("name", new UUID(1, 2), LaneId.FIRST, NodeAddress.parse("[2001:db8::1]@7000")),
                FuzzTarget.written(out -> Control.putSignal(out, Control.GOODBYE)),
                Frame.of(1, 1, 0, 0, new byte[0]).withPaths(8).bytes());
    }
}
