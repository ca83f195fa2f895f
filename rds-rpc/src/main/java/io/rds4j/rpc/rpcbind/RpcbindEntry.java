package io.rds4j.rpc.rpcbind;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.rds4j.rpc.Program;
import io.rds4j.rpc.xdr.Xdr;
import io.rds4j.rpc.xdr.XdrCodec;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One row of rpcbind's table, which has at most one for a program, version and netid.
 *
 * @param address a universal address: the host, and then the two bytes of the port
 * @param owner rpcbind ignores what a caller says here, and records the user at the other end of its socket
 */
record RpcbindEntry(int number, int version, String netid, String address, String owner) {
    /** Other servers' entries need not be UTF-8. */
    private static final XdrCodec<String> TEXT =
            Xdr.opaque(9000).map(bytes -> new String(bytes, ISO_8859_1), text -> text.getBytes(ISO_8859_1));

    static final XdrCodec<RpcbindEntry> CODEC = Xdr.record(RpcbindEntry.class, Xdr.INT, Xdr.INT, TEXT, TEXT, TEXT);

    private static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)";

    /** Matches only numeric hosts, so that no name is looked up. */
    private static final Pattern ADDRESS =
            Pattern.compile("((?:B\\.){3}B|\\p{XDigit}*:[\\p{XDigit}:.]+)\\.(B)\\.(B)".replace("B", OCTET));

    /** Returns the entries of a program that is served at a listener's address. */
    static List<RpcbindEntry> of(Program program, InetSocketAddress listener) {
        InetAddress host = listener.getAddress();
        int port = listener.getPort();
        if (!(host instanceof Inet6Address)) {
            return List.of(of(program, "tcp", host.getHostAddress(), port));
        }
        return host.isAnyLocalAddress()
                ? List.of(of(program, "tcp", "0.0.0.0", port), of(program, "tcp6", "::", port))
                : List.of(of(program, "tcp6", host.getHostAddress().replaceFirst("%.*", ""), port));
    }

    private static RpcbindEntry of(Program program, String netid, String host, int port) {
        return new RpcbindEntry(
                program.number(), program.version(), netid, host + "." + (port >> 8) + "." + (port & 0xFF), "");
    }

    Program program() {
        return new Program(number, version);
    }

    boolean hasKeyOf(RpcbindEntry other) {
        return number == other.number && version == other.version && netid.equals(other.netid);
    }

    boolean isSameAs(RpcbindEntry other) {
        return hasKeyOf(other) && address.equals(other.address);
    }

    /** Returns where its server listens, or null if the address is malformed. */
    @Nullable
    InetSocketAddress listener() {
        Matcher parts = ADDRESS.matcher(address);
        try {
            return parts.matches()
                    ? new InetSocketAddress(
                            InetAddress.getByName(parts.group(1)),
                            Integer.parseInt(parts.group(2)) << 8 | Integer.parseInt(parts.group(3)))
                    : null;
        } catch (UnknownHostException malformed) {
            return null;
        }
    }

    @Override
    public String toString() {
        return program() + " on " + netid;
    }
}
