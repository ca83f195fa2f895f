package io.rds4j.core.testing;

import io.rds4j.core.identity.Resolver;
import io.rds4j.core.node.SystemPlatform;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The system's platform, with host names that the test sets. It asks no name server. */
public final class Hosts extends SystemPlatform {
    private final Map<String, List<InetAddress>> names = new ConcurrentHashMap<>();

    /** Points a name at some IP addresses. With none, it does not resolve. */
    public void set(String name, String... ips) {
        names.put(name, Stream.of(ips).map(Hosts::parse).toList());
    }

    @Override
    public Resolver newResolver(String nodeName) {
        return (address, callback) -> callback.accept(
                address.isLiteral() ? List.of(parse(address.host())) : names.getOrDefault(address.host(), List.of()));
    }

    private static InetAddress parse(String ip) {
        try {
            return InetAddress.getAllByName(ip)[0];
        } catch (UnknownHostException malformed) {
            throw new UncheckedIOException(malformed);
        }
    }
}
