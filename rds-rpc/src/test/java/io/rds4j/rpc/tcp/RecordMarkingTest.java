package io.rds4j.rpc.tcp;

import static io.rds4j.rpc.contract.Messages.bytesOf;
import static io.rds4j.rpc.contract.Messages.call;
import static io.rds4j.rpc.contract.Messages.join;
import static io.rds4j.rpc.contract.Messages.success;
import static io.rds4j.rpc.contract.Messages.words;
import static io.rds4j.rpc.contract.Messages.wordsOf;
import static io.rds4j.rpc.contract.Store.INCREMENT;
import static org.assertj.core.api.Assertions.assertThat;

import io.rds4j.RdsAddress;
import io.rds4j.core.testing.Await;
import io.rds4j.rpc.Carrier;
import io.rds4j.rpc.RpcClient;
import io.rds4j.rpc.RpcException.Reason;
import io.rds4j.rpc.contract.Ends;
import io.rds4j.rpc.contract.Store;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

/** Our TCP server against a plain socket. */
class RecordMarkingTest extends Ends {
    private static final int LAST = 1 << 31;

    @Override
    protected Carrier clientCarrier() {
        return Carrier.tcp("127.0.0.1");
    }

    @Override
    protected Carrier serverCarrier() {
        return clientCarrier();
    }

    private Socket connect(RdsAddress server) throws IOException {
        Socket socket = rig.own(new Socket(server.node().host(), server.port()));
        socket.setSoTimeout((int) Await.PATIENCE.toMillis());
        socket.setTcpNoDelay(true);
        return socket;
    }

    @Test
    void aRecordMayComeInFragmentsAByteAtATime() throws Exception {
        Socket socket = connect(serve(Store.server()));
        int[] call = call(5, INCREMENT, 41);
        int[] head = Arrays.copyOf(call, 2);
        int[] tail = Arrays.copyOfRange(call, 2, call.length);
        for (byte b : bytesOf(words(LAST, 8), head, words(0, LAST | 36), tail).array()) {
            socket.getOutputStream().write(b);
        }
        assertThat(wordsOf(ByteBuffer.wrap(socket.getInputStream().readNBytes(32))))
                .isEqualTo(join(words(LAST | 28), success(5, 42)));
    }

    @Test
    void aHugeRecordEndsOnlyItsConnection() throws Exception {
        RdsAddress server = serve(Store.server().maxMessageBytes(1024));
        Socket socket = connect(server);
        socket.getOutputStream().write(bytesOf(words(-1)).array());
        assertThat(socket.getInputStream().read()).isEqualTo(-1);
        RpcClient client = client();
        assertFails(Reason.LOST, true, () -> client.call(server, Store.ECHO_WHOLE, new byte[1024]));
        assertWorks(client, server);
    }

    @Test
    void aNewConnectionReplacesAnIdleOne() throws Exception {
        RdsAddress server = serve(Store.server().maxConnections(1));
        Socket idle = connect(server);
        assertWorks(client(), server);
        assertThat(idle.getInputStream().read()).isEqualTo(-1);
    }
}
