package io.rds4j.core.transport.tls;

import io.rds4j.core.loop.IoLoop;
import io.rds4j.core.transport.UnexpectedFailure;
import io.rds4j.core.transport.stream.ByteStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.security.cert.X509Certificate;
import java.util.Objects;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** TLS on another stream. It counts as connected once the handshake is over. */
final class TlsStream implements ByteStream, ByteStream.Listener {
    /** The steps up to the signature: making the engine, and answering the first message. */
    private static final int FIRST_STEPS = 2;

    private final ByteStream raw;
    private final boolean dialled;
    private final Supplier<SSLEngine> engines;
    private final HandshakeExecutor executor;

    private @Nullable Listener listener;
    private @Nullable X509Certificate certificate;
    private final long startMillis = System.currentTimeMillis();
    private int steps;
    private @Nullable Runnable lastStep;

    // The handshake executor's thread, or a writer, also writes these.
    private volatile @Nullable Records records;
    private volatile @Nullable IOException failure;
    private volatile boolean computing;
    private volatile boolean closed;

    private interface Step {
        void run() throws SSLException;
    }

    TlsStream(ByteStream raw, boolean dialled, Supplier<SSLEngine> engines, HandshakeExecutor executor) {
        this.raw = raw;
        this.dialled = dialled;
        this.engines = engines;
        this.executor = executor;
    }

    @Override
    public void setListener(Listener given) {
        listener = given;
        raw.setListener(this);
    }

    @Override
    public void onConnected() throws IOException {
        if (dialled) {
            advanceHandshake(); // An acceptor does no work until bytes arrive.
        }
    }

    @Override
    public void onReadable() throws IOException {
        IOException failed = failure;
        if (failed != null) {
            throw failed;
        }
        if (certificate == null) {
            advanceHandshake();
        } else {
            listener().onReadable();
        }
    }

    @Override
    public void onWritable() throws IOException {
        if (certificate == null) {
            advanceHandshake();
        } else if (records().flush()) {
            listener().onWritable();
        }
    }

    @Override
    public void onFailed(IOException cause) {
        boolean cutShort = dialled
                && steps > 0
                && certificate == null
                && !(cause instanceof SSLException || cause instanceof UnexpectedFailure);
        listener()
                .onFailed(
                        cutShort ? new SSLException("the peer ended the handshake; it may not use TLS", cause) : cause);
    }

    private void advanceHandshake() throws IOException {
        if (steps == 0) {
            compute(() -> {
                SSLEngine engine = engines.get();
                engine.beginHandshake();
                records = new Records(engine, raw, () -> raw.loop().memory().scratch());
            });
        }
        while (!computing && failure == null) {
            Records current = records();
            switch (current.engine.getHandshakeStatus()) {
                case NEED_TASK -> compute(() -> runTasks(current.engine));
                case NEED_WRAP -> current.sendEngineMessages();
                case NEED_UNWRAP, NEED_UNWRAP_AGAIN -> {
                    raw.setReading(true);
                    if (!current.readAhead()) {
                        checkNotEnded(current);
                        current.flush();
                        return;
                    }
                }
                case FINISHED, NOT_HANDSHAKING -> {
                    finish(current);
                    return;
                }
            }
        }
    }

    private void finish(Records current) throws IOException {
        boolean flushed = current.flush();
        raw.setReading(flushed);
        if (flushed) {
            SSLSession session = current.engine.getSession();
            // This throws if the peer showed no certificate, or the handshake ended in any other way than success.
            X509Certificate shown = (X509Certificate) session.getPeerCertificates()[0];
            if (session.getCreationTime() < startMillis) {
                throw new SSLException("the peer resumed an earlier session, so its certificate was not checked");
            }
            certificate = shown;
            scheduleForBacklog();
            listener().onConnected();
        }
    }

    /** Runs a step on the handshake executor. The engine is not used meanwhile, since a call on it would block. */
    private void compute(Step step) {
        computing = true;
        raw.setReading(false);
        lastStep = () -> {
            try {
                if (!closed) {
                    step.run();
                }
            } catch (SSLException | RuntimeException | Error thrown) {
                failure = UnexpectedFailure.wrap(thrown);
            }
            computing = false;
            raw.schedule();
        };
        executor.submit(remote().getAddress(), ++steps > FIRST_STEPS, lastStep);
    }

    private static void runTasks(SSLEngine engine) {
        for (Runnable task; (task = engine.getDelegatedTask()) != null; ) {
            task.run();
        }
    }

    private static void checkNotEnded(Records current) throws EOFException {
        if (current.hasEnded()) {
            throw new EOFException("the peer closed the connection");
        }
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        Records current = records();
        int count = current.read(into);
        if (current.hasEnded() && count == 0) {
            return -1;
        }
        // A new key or a session ticket may come at any time.
        runTasks(current.engine);
        if (current.engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
            current.sendEngineMessages();
        }
        scheduleForBacklog();
        return count;
    }

    @Override
    public void write(ByteBuffer bytes) {
        try {
            records().write(bytes);
        } catch (SSLException | RuntimeException | OutOfMemoryError thrown) {
            failure = UnexpectedFailure.wrap(thrown);
            raw.schedule();
        }
    }

    @Override
    public void setReading(boolean reading) {
        raw.setReading(reading);
        if (reading) {
            scheduleForBacklog();
        }
    }

    private void scheduleForBacklog() {
        if (records().hasBacklog()) {
            raw.schedule();
        }
    }

    @Override
    public void close(boolean graceful) {
        closed = true;
        if (computing && lastStep != null) {
            executor.withdraw(remote().getAddress(), lastStep);
        }
        Records current = records;
        if (current != null) {
            if (!computing) {
                sendFinalAlert(current, graceful);
            }
            current.release();
        }
        raw.close(graceful);
    }

    /** Sends close_notify, or the alert that tells the peer why it was refused. */
    private static void sendFinalAlert(Records current, boolean graceful) {
        try {
            if (graceful) {
                current.engine.closeOutbound();
            }
            if (current.engine.getHandshakeStatus() == HandshakeStatus.NEED_WRAP) {
                current.sendEngineMessages();
            }
        } catch (SSLException tooLate) {
            // The peer sees the stream end instead.
        }
    }

    @Override
    public @Nullable X509Certificate peerCertificate() {
        return certificate;
    }

    @Override
    public IoLoop loop() {
        return raw.loop();
    }

    @Override
    public boolean moveTo(IoLoop loop) {
        return raw.moveTo(loop);
    }

    @Override
    public InetSocketAddress local() {
        return raw.local();
    }

    @Override
    public InetSocketAddress remote() {
        return raw.remote();
    }

    @Override
    public void schedule() {
        raw.schedule();
    }

    @Override
    public void setTypeOfService(int typeOfService) {
        raw.setTypeOfService(typeOfService);
    }

    @Override
    public void shutdownOutput() {
        raw.shutdownOutput();
    }

    private Records records() {
        return Objects.requireNonNull(records);
    }

    private Listener listener() {
        return Objects.requireNonNull(listener);
    }
}
