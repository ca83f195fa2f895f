package io.rds4j.bench.endpoint;

import io.rds4j.bench.rpc.CallService;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An end that has calls and no datagrams. The responder serves, and the driver calls. */
public record ServiceEndpoint(Role role, CallService service) implements Endpoint {
    @Override
    public String ports() throws IOException {
        return role == Role.RESPONDER ? Integer.toString(service.serve()) : "none";
    }

    @Override
    public void connect(String peerPorts) throws IOException {
        if (role == Role.DRIVER) {
            service.connect(Integer.parseInt(peerPorts));
        }
    }

    @Override
    public void send(ByteBuffer message) {
        throw new UnsupportedOperationException();
    }

    @Override
    public boolean receive() {
        throw new UnsupportedOperationException();
    }
}
