package io.rds4j.core.testing;

import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.util.Arrays;

/** A plain TCP socket on which a test reads and writes frames itself. */
public final class FrameStream implements AutoCloseable {
    private static final int TIMEOUT_MILLIS = (int) Await.TIMEOUT.toMillis();

    private final Socket socket;
    private final DataInputStream in;

    private FrameStream(Socket socket) throws IOException {
        this.socket = socket;
        socket.setSoTimeout(TIMEOUT_MILLIS);
        socket.setTcpNoDelay(true);
        in = new DataInputStream(socket.getInputStream());
    }

    /** Connects from one local address to another. */
    public static FrameStream dial(String from, String host, int port) throws IOException {
        return new FrameStream(new Socket(ip(host), port, ip(from), 0));
    }

    /** Opens a listener whose accepts have a deadline. */
    public static ServerSocket listen(String host, int port) throws IOException {
        ServerSocket listener = new ServerSocket();
        listener.setReuseAddress(true);
        listener.setSoTimeout(TIMEOUT_MILLIS);
        listener.bind(new InetSocketAddress(ip(host), port));
        return listener;
    }

    public static FrameStream accept(ServerSocket listener) throws IOException {
        return new FrameStream(listener.accept());
    }

    public String remoteHost() {
        return socket.getInetAddress().getHostAddress();
    }

    public Frame read() throws IOException {
        byte[] header = new byte[Frame.HEADER_BYTES];
        in.readFully(header);
        byte[] bytes = Arrays.copyOf(header, header.length + new Frame(header).length());
        in.readFully(bytes, header.length, bytes.length - header.length);
        return new Frame(bytes);
    }

    /** Writes frames in one call. */
    public void write(Frame... frames) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        for (Frame frame : frames) {
            all.writeBytes(frame.bytes());
        }
        write(all.toByteArray());
    }

    public void write(byte[] bytes) throws IOException {
        socket.getOutputStream().write(bytes);
    }

    public void shutdownOutput() throws IOException {
        socket.shutdownOutput();
    }

    /** Reads until the other side closes or resets the stream. */
    public void awaitEnd() throws IOException {
        try {
            in.transferTo(OutputStream.nullOutputStream());
        } catch (SocketException reset) {
            // A reset is an end too. A timeout is not a SocketException.
        }
    }

    public void reset() throws IOException {
        socket.setSoLinger(true, 0);
        socket.close();
    }

    @Override
    public void close() throws IOException {
        socket.close();
    }

    private static InetAddress ip(String literal) throws IOException {
        Loopback.assumePresent(literal);
        return InetAddress.getAllByName(literal)[0];
    }
}
