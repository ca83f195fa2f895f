package io.rds4j.core.transport.tls;

import io.rds4j.core.transport.stream.ByteStream;
import io.rds4j.core.transport.stream.StreamLinks;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;

/** Puts mutual TLS 1.3 on each of a node's streams. Thread-safe. */
public final class Tls implements StreamLinks.Layer {
    private static final String PROTOCOL = "TLSv1.3";

    private final HandshakeExecutor executor = new HandshakeExecutor();
    private volatile SSLContext context;

    public Tls(SSLContext context) {
        this.context = checked(context);
    }

    /** Changes the context of the streams that come from now on. */
    public void setContext(SSLContext next) {
        context = checked(next);
    }

    @Override
    public ByteStream cover(ByteStream stream, boolean dialled) {
        SSLContext current = context;
        return new TlsStream(stream, dialled, () -> newEngine(current, dialled), executor);
    }

    public void close() {
        executor.close();
    }

    /** The engine gets no peer host or port, so that it never tries to resume a session. */
    private static SSLEngine newEngine(SSLContext context, boolean client) {
        SSLEngine engine = context.createSSLEngine();
        engine.setEnabledProtocols(new String[] {PROTOCOL});
        engine.setUseClientMode(client);
        engine.setNeedClientAuth(true);
        return engine;
    }

    private static SSLContext checked(SSLContext context) {
        try {
            if (!List.of(context.getSupportedSSLParameters().getProtocols()).contains(PROTOCOL)) {
                throw new IllegalArgumentException("the SSLContext does not support " + PROTOCOL);
            }
        } catch (IllegalStateException | UnsupportedOperationException unusable) {
            throw new IllegalArgumentException("the SSLContext is not initialized", unusable);
        }
        return context;
    }
}
