package io.rds4j.ib.transport.handshake;

import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;

/**
 * Who dials whom, and at which RDMA-CM port. Every signature covers this, so an outsider that is dialled cannot have a member,
 * or the dialler itself, answer for it.
 */
public record DialAddresses(InetAddress dialler, InetAddress acceptor, int port) {
    /** Returns the bytes to sign. */
    byte[] message(String label, byte[] body) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.writeBytes(label.getBytes(StandardCharsets.US_ASCII));
        out.write(0);
        out.writeBytes(dialler.getAddress());
        out.writeBytes(acceptor.getAddress());
        out.write(port >> Byte.SIZE);
        out.write(port);
        out.writeBytes(body);
        return out.toByteArray();
    }
}
