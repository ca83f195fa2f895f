package io.rds4j.rpc.xdr;

import static io.rds4j.rpc.xdr.FunctionCodec.STREAMS;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.rds4j.rpc.chunk.Padding;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** A string in strict UTF-8. The JDK's fast conversions replace what is malformed, so each has a check beside it. */
record StringCodec(int maxBytes, XdrSize size) implements XdrCodec<String> {
    StringCodec(int maxBytes) {
        this(maxBytes, XdrSize.of(4 + Padding.padded(maxBytes)));
    }

    @Override
    public void encode(XdrEncoder out, String text) {
        if (text.length() > maxBytes || !STREAMS.tryPutShortAscii(out, text)) {
            encodeAny(out, text);
        }
    }

    private void encodeAny(XdrEncoder out, String text) {
        byte[] bytes = text.getBytes(UTF_8);
        if (mayHaveReplacement(text, bytes) && !text.equals(new String(bytes, UTF_8))) {
            throw new XdrException("a string has half of a surrogate pair");
        }
        out.putInt(Lengths.atMost(maxBytes, bytes.length, "bytes"));
        STREAMS.putFixed(out, bytes);
    }

    @Override
    public String decode(XdrDecoder in) {
        return STREAMS.readFixed(in, Lengths.atMost(maxBytes, in.getInt(), "bytes"), StringCodec::text);
    }

    /** Returns false if no character became a question mark. */
    private static boolean mayHaveReplacement(String text, byte[] bytes) {
        if (bytes.length == text.length()) {
            return true; // The JDK decodes and compares ASCII faster than this loop can search it.
        }
        for (byte each : bytes) {
            if (each == '?') {
                return true;
            }
        }
        return false;
    }

    private static String text(byte[] bytes, int offset, int length) {
        String text = new String(bytes, offset, length, UTF_8);
        return text.indexOf(0xfffd) < 0 ? text : strictText(ByteBuffer.wrap(bytes, offset, length));
    }

    private static String strictText(ByteBuffer bytes) {
        try {
            return UTF_8.newDecoder().decode(bytes).toString();
        } catch (CharacterCodingException e) {
            throw new XdrException("a string is not UTF-8", e);
        }
    }
}
