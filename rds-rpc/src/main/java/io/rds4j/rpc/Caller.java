package io.rds4j.rpc;

import io.rds4j.RdsAddress;
import java.util.Objects;

/** Who made a call. */
public final class Caller {
    private final RdsAddress address;
    private final Credential credential;

    /** Makes a caller, for example to test a handler. */
    public Caller(RdsAddress address, Credential credential) {
        this.address = Objects.requireNonNull(address);
        this.credential = Objects.requireNonNull(credential);
    }

    /** Returns the client's socket. Over RPC-over-RDMA only its host is known, and the port is 0. */
    public RdsAddress address() {
        return address;
    }

    /** Returns the identity that the client claims. Nothing verifies it. */
    public Credential credential() {
        return credential;
    }

    @Override
    public String toString() {
        return "Caller[" + address + "]";
    }
}
