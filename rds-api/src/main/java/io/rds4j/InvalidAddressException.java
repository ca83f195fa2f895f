package io.rds4j;

/** An address is malformed, or cannot be used for what it was given for. */
public final class InvalidAddressException extends IllegalArgumentException {
    private static final long serialVersionUID = 1L;
    private static final int SHOWN_CHARS = 300;

    /** Makes an exception that quotes the address, with control characters replaced. */
    public InvalidAddressException(String address, String reason) {
        super("bad address '" + shown(address) + "': " + reason + " (" + Errno.EINVAL + ")");
    }

    private static String shown(String address) {
        return address.substring(0, Math.min(address.length(), SHOWN_CHARS)).replaceAll("[\\p{C}\\p{Zl}\\p{Zp}]", "?");
    }

    /** Returns {@link Errno#EINVAL}. */
    public Errno errno() {
        return Errno.EINVAL;
    }
}
