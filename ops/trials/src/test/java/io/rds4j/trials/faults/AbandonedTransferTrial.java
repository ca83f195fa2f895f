package io.rds4j.trials.faults;

import static io.rds4j.core.testing.Rig.bind;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdmaCookie;
import io.rds4j.RdsAddress;
import io.rds4j.RdsClosedException;
import io.rds4j.RdsInterruptedException;
import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.RdsTimeoutException;
import io.rds4j.RemoteBuffer;
import io.rds4j.TransportKind;
import io.rds4j.core.testing.Rdma;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Task;
import io.rds4j.core.testing.Traffic;
import io.rds4j.trials.Child;
import io.rds4j.trials.Nodes;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A blocking read or write is given up while the region's owner is paused, and the caller then reuses its buffer. */
class AbandonedTransferTrial {
    /** More than the kernel's socket buffers hold, so that a write stops part way. */
    private static final int BYTES = 16 << 20;

    @RegisterExtension
    final Rig rig = new Rig();

    /** Offers a region of zeros. */
    public static final class Owner {
        private Owner() {}

        public static void main(String[] arguments) throws Exception {
            RdsSocket socket =
                    bind(Nodes.over(TransportKind.valueOf(arguments[0])).open());
            RdmaCookie cookie =
                    Rdma.open(socket, ByteBuffer.allocateDirect(BYTES)).cookie();
            Child.serve(words -> words[0].equals("address") ? socket.localAddress() : cookie.value());
        }
    }

    @ParameterizedTest
    @EnumSource
    void itsBufferIsTheCallersAgainHoweverTheCallEnds(TransportKind kind) throws Exception {
        try (Child owner = new Child(Owner.class, kind)) {
            RdsAddress address = RdsAddress.parse(owner.ask("address"));
            RdmaCookie cookie = new RdmaCookie(Long.parseLong(owner.ask("cookie")));
            RdsNode node = rig.open(Nodes.over(kind));
            RdsSocket bystander = bind(node);
            ByteBuffer zeros = ByteBuffer.allocate(BYTES);
            ByteBuffer reused = Rdma.direct(BYTES, 1);
            ByteBuffer buffer = ByteBuffer.allocateDirect(BYTES);
            for (Class<?> ending :
                    List.of(RdsTimeoutException.class, RdsInterruptedException.class, RdsClosedException.class)) {
                for (boolean read : List.of(true, false)) {
                    RdsSocket user = bind(node);
                    RemoteBuffer remote = user.remote(address, cookie);
                    remote.read(0, buffer.clear());
                    owner.signal("STOP");

                    giveUp(
                            user,
                            ending,
                            read ? () -> remote.read(0, buffer.clear()) : () -> remote.write(0, buffer.clear()));
                    buffer.clear().put(0, reused, 0, BYTES);
                    owner.signal("CONT");

                    Traffic.outcome(bystander, "the link is back", address);
                    ByteBuffer region = ByteBuffer.allocate(BYTES);
                    bystander.remote(address, cookie).read(0, region);
                    assertThat(region.clear().mismatch(zeros))
                            .as("a change in the region")
                            .isEqualTo(-1);
                    assertThat(buffer.mismatch(reused))
                            .as("a change in the buffer")
                            .isEqualTo(-1);
                }
            }
        }
    }

    private void giveUp(RdsSocket user, Class<?> ending, Task.Work transfer) throws Exception {
        Task.Work failing = () -> assertThatThrownBy(transfer::run).isInstanceOf(ending);
        if (ending == RdsTimeoutException.class) {
            user.setSendTimeout(Duration.ofMillis(100));
            failing.run();
            return;
        }
        Task caller = rig.blocked(failing);
        if (ending == RdsInterruptedException.class) {
            caller.interrupt();
        } else {
            user.close(Duration.ZERO);
        }
        caller.join();
    }
}
