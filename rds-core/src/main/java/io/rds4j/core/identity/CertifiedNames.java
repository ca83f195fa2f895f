package io.rds4j.core.identity;

import io.rds4j.InvalidAddressException;
import io.rds4j.NodeAddress;
import io.rds4j.core.transport.Link;
import io.rds4j.core.wire.Hello;
import java.security.cert.CertificateParsingException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What a peer's certificate lets it claim: its subject alternative names. The subject itself grants nothing. */
public record CertifiedNames(String subject, Set<String> hosts, Set<String> uris) {
    // The tags of RFC 5280's GeneralName.
    private static final int DNS = 2;
    private static final int URI = 6;
    private static final int IP = 7;

    /** Returns null for a link without TLS. */
    public static @Nullable CertifiedNames of(Link link) {
        X509Certificate shown = link.peerCertificate();
        if (shown == null) {
            return null;
        }
        Set<String> hosts = new TreeSet<>();
        Set<String> uris = new TreeSet<>();
        for (List<?> entry : alternativeNames(shown)) {
            if (entry.get(0) instanceof Integer tag && entry.get(1) instanceof String value) {
                NodeAddress parsed = parse(value.contains(":") ? "[" + value + "]" : value);
                boolean literal = parsed != null && parsed.isLiteral();
                if (tag == URI) {
                    uris.add(value);
                } else if (tag == IP && parsed != null) {
                    hosts.add(parsed.host());
                } else if (tag == DNS && !literal) {
                    hosts.add(value.toLowerCase(Locale.ROOT));
                }
            }
        }
        return new CertifiedNames(shown.getSubjectX500Principal().getName(), hosts, uris);
    }

    /** Returns whether a hello has no address, and the random name that a dial-only node gives itself. */
    static boolean isAnonymous(Hello hello) {
        return hello.advertised() == null && Names.isAnonymous(hello.name(), hello.incarnation());
    }

    /** Describes the first of a peer's claims that the certificate does not cover, or returns null if it covers all. */
    @Nullable
    public String unproved(Hello hello, @Nullable NodeAddress dialled) {
        NodeAddress advertised = hello.advertised();
        NodeAddress named = parse(Names.base(hello.name()));
        String claim;
        if (dialled != null && !covers(dialled)) {
            claim = "the host that was dialled, " + dialled.host();
        } else if (advertised != null && !covers(advertised)) {
            claim = "the host that it advertises, " + advertised.host();
        } else if ((dialled == null && isAnonymous(hello))
                || uris.contains(Names.base(hello.name()))
                || (named != null && covers(named))) {
            return null;
        } else {
            claim = "its name, " + hello.name();
        }
        Set<String> all = new TreeSet<>(hosts);
        all.addAll(uris);
        return "its certificate lacks " + claim + "; its alternative names are " + all;
    }

    private boolean covers(NodeAddress address) {
        String host = address.host().replaceFirst("%.*|\\.$", "");
        int dot = host.indexOf('.');
        return hosts.contains(host) || (!address.isLiteral() && dot > 0 && hosts.contains("*" + host.substring(dot)));
    }

    private static Collection<List<?>> alternativeNames(X509Certificate shown) {
        try {
            Collection<List<?>> names = shown.getSubjectAlternativeNames();
            return names == null ? List.of() : names;
        } catch (CertificateParsingException malformed) {
            return List.of();
        }
    }

    private static @Nullable NodeAddress parse(String text) {
        try {
            return NodeAddress.parse(text);
        } catch (InvalidAddressException notAnAddress) {
            return null;
        }
    }
}
